# Add to .gitlab-ci.yml.
mcpform:
  image: golang:1.26
  variables:
    MCPFORM_REF: main # pin it to a commit
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - go install "github.com/mcpform/mcpform/cmd/mcpform@$MCPFORM_REF"
  script:
    - mcpform get --recursive
    - mcpform check --recursive --format markdown >mcpform.md || true # the next line gives the verdict
    - mcpform check --recursive
  artifacts:
    when: always
    expose_as: mcpform report
    paths: [mcpform.md]
