apiVersion: example.com/v1
kind: ServerPool
metadata: { name: workers }
spec:
  maxSize: 1
  instanceTypes:
    - name: small
      pricePerHour: 0.1
      allocatable: { cpu: 4, memory: 16Gi }
      labels: { example.com/scratch-gib: "100" }
    - name: large
      pricePerHour: 0.3
      allocatable: { cpu: 4, memory: 16Gi }
      labels: { example.com/scratch-gib: "900" }
