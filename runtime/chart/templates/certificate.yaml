{{- $source := include "hami.certificateSource" . }}
{{- if eq $source "self" }}
# The scheduler fills this, and the webhook's caBundle.
apiVersion: v1
kind: Secret
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-scheduler-tls") | nindent 2 }}
{{- else if eq $source "cert-manager" }}
# The API server trusts a lasting authority, so renewing the served certificate leaves no gap.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-authority") | nindent 2 }}
spec:
  isCA: true
  commonName: hami-authority
  secretName: hami-authority
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: hami-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-authority") | nindent 2 }}
spec:
  ca: {secretName: hami-authority}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "hami.metadata" (list $ "hami-scheduler" "hami-webhook") | nindent 2 }}
spec:
  secretName: hami-scheduler-tls
  dnsNames: [hami-webhook.{{ .Release.Namespace }}.svc]
  issuerRef: {name: hami-authority}
{{- end }}
