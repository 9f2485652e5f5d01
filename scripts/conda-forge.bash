# Sourced by the scripts that run a simulator from conda-forge.

# conda_forge_install WHAT PREFIX PACKAGE...
conda_forge_install() {
  local what=$1 prefix=$2 installer verb=create
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "$what is missing: install micromamba (or mamba or conda), and this will fetch it." >&2
    exit 2
  fi
  echo "Installing $what from conda-forge in $prefix ..." >&2
  [[ ! -d $prefix/conda-meta ]] || verb=install
  "$installer" $verb --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:3}" >&2
}
