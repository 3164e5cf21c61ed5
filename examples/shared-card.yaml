# Two pods on one 40 GB card, each held to its own limit, and a third that waits for room.
# Name a model that you have in use-gputype; without that annotation, pods spread over all cards.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shared-card
spec:
  replicas: 3
  selector:
    matchLabels: {app: shared-card}
  template:
    metadata:
      labels: {app: shared-card}
      annotations:
        nvidia.com/use-gputype: A100
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: tenant
          image: python:3.13-slim
          command: [sleep, infinity]
          resources:
            limits:
              nvidia.com/gpu: 1
              nvidia.com/gpumem: 16000
              nvidia.com/gpucores: 30
