# Test every change, and publish main. In the repository's settings, set the source of Pages to "GitHub Actions".
name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  build:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's Chromium and Firefox; Ubuntu's packages are only pointers to snaps.
    container:
      image: debian:bookworm
      options: --shm-size=1g
    timeout-minutes: 90
    env:
      LANG: C.UTF-8
    steps:
      - name: Install git, so that the checkout is a clone
        run: apt-get update -qq && apt-get install -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Test
        # Firefox refuses to run as root in a home folder that another user owns, as GitHub's is.
        run: HOME=/root .ci/run
      - name: Build the site and its PDFs
        run: .venv/bin/glmbook pdf
      - name: Refuse a site without Python in the page
        run: test -f _build/site/python/runtime.json
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/site

  publish:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
