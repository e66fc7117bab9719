#!/bin/sh
# Installs PyTorch's CPU build into an environment: deploy/install-torch.sh .venv
#
# On Linux, PyPI's torch brings several gigabytes for a GPU that Headway does not use. Elsewhere it is small.
# If no CPU build can be had, this says so and succeeds, and the install that follows takes PyPI's.
set -u
[ "$(uname -s)" = Linux ] || exit 0
pip="$1/bin/pip"
wanted="$(grep -o '^torch==[0-9.]*' "$(dirname "$0")/../requirements.txt")+cpu"
index="${TORCH_INDEX:-https://download.pytorch.org/whl/cpu}"
install() { "$pip" install -q --no-deps --disable-pip-version-check --retries 0 --timeout 10 "$@" "$wanted" 2>/dev/null; }

# First wherever pip already looks: it may be installed, or on an institution's mirror.
install || install --index-url "$index" ||
  echo "PyTorch's CPU build is not to be had from $index. Going on with PyPI's, which is several gigabytes." >&2
