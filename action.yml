name: git correx check
description: Fails if the paths, links, lines or names in a repository's documents have gone stale
inputs:
  paths:
    description: The files and folders to check, one on each line. By default, all documents
    default: ""
  since:
    description: Report only what broke after this commit or branch. With all zeros, as for a new branch, report everything
    default: ""
  require-evidence:
    description: If true, also fail when a verified passage's evidence has changed
    default: "false"
  sarif:
    description: Write SARIF to this file, instead of printing annotations
    default: ""
  package:
    description: What pip installs if git-correx is not on the PATH, such as a wheel. By default, this action's source
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/check.sh"'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_REQUIRE_EVIDENCE: ${{ inputs.require-evidence }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_PACKAGE: ${{ inputs.package }}
