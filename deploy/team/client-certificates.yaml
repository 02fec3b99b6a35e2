# Added to compose.yaml, this admits only clients with a certificate signed by client-ca.crt.
services:
  proxy:
    configs:
      - { source: client_certificates, target: /etc/nginx/tls/client-certificates.conf }
    secrets:
      - { source: client_ca, target: /etc/nginx/tls/client-ca.crt }

configs:
  client_certificates: { file: ./proxy/client-certificates.conf }

secrets:
  client_ca: { file: "${SECRETS:-./secrets}/client-ca.crt" }
