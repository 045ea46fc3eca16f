validation:
  - node --test
