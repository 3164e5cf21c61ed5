apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: batch/v1
kind: Job
metadata: {name: slice, namespace: team}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: python:3.13-slim
          command: [sh, -c, 'id -u; nvidia-smi --query-gpu=memory.total --format=csv,noheader']
          resources:
            limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 1024, nvidia.com/gpucores: 25}
