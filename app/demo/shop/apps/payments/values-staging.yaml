image:
  tag: "5.2.0"

extraEnv:
  - name: ACCEPT_TEST_CARDS
    value: "true"
