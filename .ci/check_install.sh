#!/usr/bin/env bash
# Installs pirlift in every way, outside the checkout, and has each one convert and run a model. Called by
# `./dev check-install`, with the git URL. The packages go into a new minimal Debian; what compiles from source uses this machine's tools.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
mkdir "$work/check"
cp build/dist/* "$work/check"
cp -r examples "$work"
/usr/bin/python3 examples/make_stripes_model.py "$work/check"
cd "$work/check"

cat >command.sh <<'END'
# command.sh NAME PIRLIFT
"$2" convert legacy -o "$1/model.json"
"$2" verify "$1" --inputs inputs.npz --expected expected.npz >/dev/null
echo "ok: $1, $("$2" --version)"
END
cat >module.py <<'END'
import sys, numpy as np, pirlift
pirlift.convert("legacy", f"{sys.argv[1]}/model.json")
got = pirlift.load(sys.argv[1])(**np.load("inputs.npz"))["direction"]
np.testing.assert_allclose(got, np.load("expected.npz")["direction"], atol=1e-5)
print(f"ok: {sys.argv[1]}, {pirlift.__file__}")
END
# The .deb comes last, since it brings the libraries that the other two must do without.
cat >packages.sh <<'END'
cd /check
python3 -m venv /venv
/venv/bin/pip install --quiet --no-index --find-links . pirlift
/venv/bin/python module.py wheel-module
sh -e command.sh wheel-command /venv/bin/pirlift
mkdir /opt/anywhere
tar -xf pirlift-*.tar.gz -C /opt/anywhere --strip-components=1
sh -e command.sh archive /opt/anywhere/bin/pirlift
python3 -c 'import ctypes; ctypes.CDLL("/opt/anywhere/lib/libpirlift.so")'
apt-get install -y -qq ./pirlift_*.deb >/dev/null
sh -e command.sh deb pirlift
END
pip download --quiet numpy
mmdebstrap --quiet --variant=apt --include=python3-venv --format=null \
  --customize-hook="copy-in $work/check /" --customize-hook='chroot "$1" sh -e /check/packages.sh >&2' \
  "$(. /etc/os-release && echo "$VERSION_CODENAME")"

cmake --install "$checkout/build" --prefix "$work/prefix" >/dev/null
cmake -S ../examples -B ../examples/build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build ../examples/build >/dev/null
../examples/build/example_test --gtest_brief=1
for language in cpp c; do
  ../examples/build/example_$language legacy $language/model.json >/dev/null
  ../prefix/bin/pirlift verify $language --inputs inputs.npz --expected expected.npz >/dev/null
  echo "ok: find_package, $language"
done

# What is committed, not the working tree.
/usr/bin/python3 -m venv ../venv
../venv/bin/pip install --quiet "$1#egg=pirlift" # named, or pip does not look for the wheel that it kept
../venv/bin/python module.py git-module
sh -e command.sh git-command ../venv/bin/pirlift
