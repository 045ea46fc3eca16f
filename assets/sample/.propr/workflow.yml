validation:
  - node --test --test-reporter=spec
