# For a Prometheus on compose's network. Through the balancer, each scrape would reach another replica.
scrape_configs:
  - job_name: triage-gym
    dns_sd_configs:
      - names: [app]
        type: A
        port: 7860
