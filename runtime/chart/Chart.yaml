apiVersion: v2
name: hami-gpu
description: GPU sharing for Kubernetes, with HAMi's pod API
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
