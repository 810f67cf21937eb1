# Build and push the image, put its name below, and create the secret first:
#   kubectl create secret generic triage-gym \
#     --from-literal=DATABASE_URL=postgres://... --from-literal=TRIAGE_ADMIN_TOKEN=... \
#     --from-literal=TRIAGE_ALLOWED_HOSTS=gym.example.com,triage-gym.NAMESPACE
apiVersion: apps/v1
kind: Deployment
metadata:
  name: triage-gym
spec:
  replicas: 2
  selector:
    matchLabels:
      app: triage-gym
  template:
    metadata:
      labels:
        app: triage-gym
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7860"
    spec:
      # A Service named triage-gym would otherwise add TRIAGE_GYM_* variables to the pod.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
      containers:
        - name: app
          image: triage-gym:1.0.0
          ports:
            - name: http
              containerPort: 7860
          envFrom:
            - secretRef:
                name: triage-gym
          env:
            # Without this key the pod must not start: each would run a Postgres of its own.
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: triage-gym
                  key: DATABASE_URL
          resources:
            requests:
              cpu: "1"
              memory: 512Mi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 90
          # Liveness leaves the database out: a restart does not bring one back.
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
          # So does readiness. All pods share the database, so in an outage none would be left to
          # answer 503 with Retry-After.
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 6
          lifecycle:
            preStop:
              exec:
                # Time for the Service to stop sending new connections here.
                command: [sleep, "5"]
---
apiVersion: v1
kind: Service
metadata:
  name: triage-gym
spec:
  selector:
    app: triage-gym
  ports:
    - name: http
      port: 7860
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: triage-gym
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: triage-gym
