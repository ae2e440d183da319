# Set the image and YOUR-CLUSTER. For a trial, add --dry-run and use the account bellows-read-only.
apiVersion: apps/v1
kind: Deployment
metadata: { name: bellows, namespace: kube-system }
spec:
  replicas: 2 # One leads, and one stands by.
  selector:
    matchLabels: { app.kubernetes.io/name: bellows }
  template:
    metadata:
      labels: { app.kubernetes.io/name: bellows }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8085"
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: bellows
      priorityClassName: system-cluster-critical
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { app.kubernetes.io/name: bellows }
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: bellows
          image: bellows:0.1.0
          args:
            - run
            - --cloud-provider=aws
            - --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/YOUR-CLUSTER
          ports:
            - { name: http, containerPort: 8085 }
          livenessProbe:
            httpGet: { path: /health-check, port: http }
            initialDelaySeconds: 10
          resources:
            requests: { cpu: 100m, memory: 600Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: recordings, mountPath: /tmp } # Where SIGUSR2 writes.
      volumes:
        - { name: recordings, emptyDir: {} }
