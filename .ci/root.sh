# A private Debian sid root in the user's cache folder, for `dev` and `.ci/run` to source.
# The machine's own apt downloads the packages, with its mirror and settings, and they are only
# unpacked, so nothing here needs privileges beyond a user namespace.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ksscan
root=$cache/root
status=$root/var/lib/dpkg/status
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
conda_platform=linux-$(uname -m | sed s/x86_64/64/)
unshare=(unshare --mount)
((EUID == 0)) || unshare+=(--map-root-user)

die() {
  echo "dev: $*" >&2
  exit 1
}

# stage TEXT CMD...: says what it does in one line, and shows the command's output only if it fails.
# A subshell keeps `set -e` in force within CMD.
stage() {
  local log failure
  echo "dev: $1" >&2
  log=$(mktemp)
  set +e
  (set -e; "${@:2}") >"$log" 2>&1
  failure=$?
  set -e
  ((failure == 0)) || cat "$log" >&2
  rm "$log"
  ((failure == 0)) || die "$1 failed"
}

# in_root CMD...: runs a command in the root, which sees the checkout, the cache and /tmp. With
# `host` set, it also sees all of the machine's files under that name.
in_root() {
  PATH=/usr/bin:/usr/sbin:/bin:/sbin CCACHE_DIR=$cache/ccache "${unshare[@]}" sh -ec '
    root=$1 checkout=$2 cache=$3 host=$4
    shift 4
    [ -z "$host" ] || { mkdir -p "$root$host" && mount --rbind / "$root$host"; }
    for folder in /dev /proc /sys /tmp "$checkout" "$cache"; do
      mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder"
    done
    [ -d "$root$PWD" ] || cd "$checkout"
    exec chroot "$root" env -C "$PWD" -u LIBRARY_PATH -u LD_LIBRARY_PATH -u TMPDIR -u CC -u CXX -u FC "$@"
  ' sh "$root" "$here" "$cache" "${host:-}" "$@"
}

# list_skipped FOLDER: names the GoogleTest cases that skipped themselves in ctest's last run there,
# which ctest counts as passed.
list_skipped() {
  sed -En '/: Skipped$/ { N; s|^(.*/unit_tests/)?(.*): Skipped\n|not run: \2: |p }' \
    "$1/Testing/Temporary/LastTest.log" | sort -u
}

# debian_apt SUITES FOLDER STATUS ARG...: apt-get on these suites of Debian, with its lists and
# downloads in FOLDER. The file STATUS says what counts as installed, and `architecture`, if set,
# names another CPU than this one.
debian_apt() {
  local folder=$2 mirror suite
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
    grep -E '/debian(\.list)?/$' | sed -n 1p) ||
    die "no Kokkos and no Debian mirror found. Set Kokkos_ROOT to an installed Kokkos."
  mkdir -p "$folder"/{lists,archives}/partial
  for suite in $1; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$folder/sources.list"
  cat >"$folder/apt.conf" <<END
#clear APT::Update;
#clear APT::Default-Release;
APT { Install-Recommends "false"; Sandbox::User "$(id -un)"; };
Acquire { Languages "none"; Retries "3"; };
Dir { Cache "$folder"; State "$folder"; State::status "$3"; };
Dir::Etc { SourceList "$folder/sources.list"; SourceParts "/dev/null"; };
Dir::Etc { Preferences "/dev/null"; PreferencesParts "/dev/null"; };
END
  apt-get -c "$folder/apt.conf" -o Debug::NoLocking=true \
    ${architecture:+-o APT::Architecture="$architecture" -o APT::Architectures="$architecture"} "${@:4}"
}

# sid_apt ARG...: apt-get for the root.
sid_apt() { debian_apt sid "$cache/apt" "$status" "$@"; }

# extract PREFIX SUITES ARG...: unless PREFIX exists, fills it with the /usr of the packages that
# `apt-get download ARG...` gets. This is for packages that would clash with those of the root.
extract() (
  local work=$1.new deb
  local apt=(debian_apt "$2" "$work/apt" /dev/null)
  mkdir -p "$(dirname "$1")" && exec 8>"$1.lock" && flock 8
  [ ! -d "$1" ] || return 0
  rm -rf "$work"
  "${apt[@]}" update --error-on=any
  (cd "$work" && "${apt[@]}" download "${@:3}")
  for deb in "$work"/*.deb; do dpkg-deb --extract "$deb" "$work"; done
  mv "$work/usr" "$1"
  rm -r "$work"
)

# conda_prefix PREFIX PACKAGE...: unless PREFIX has these packages of conda-forge, makes it anew.
conda_prefix() {
  mkdir -p "$cache"
  {
    flock 8
    [ "$(cat "$1/complete" 2>/dev/null)" != "${*:2}" ] || return 0
    rm -rf "$1"
    micromamba create --yes --quiet --override-channels -c conda-forge -p "$@"
    echo "${*:2}" >"$1/complete"
  } 8>"$cache/conda.lock"
}

# add_kokkos_archives FOLDER: Debian's Kokkos names two archives, both without code, that it does
# not ship.
add_kokkos_archives() { echo '!<arch>' | tee "$1"/libkokkos{algorithms,simd}.a >/dev/null; }

# download PACKAGE...: fetches the packages that the root lacks.
download() {
  mkdir -p "$(dirname "$status")" && touch "$status"
  sid_apt update --error-on=any
  sid_apt autoclean
  sid_apt install --download-only --yes --quiet '?essential' "$@"
}

# Adds the downloaded packages to the root. They count as installed only at the very end, so an
# interrupted run starts again, with what it has downloaded.
unpack() {
  local debs=("$cache"/apt/archives/*.deb) deb name
  printf '%s\0' "${debs[@]}" | xargs -0 -P "$jobs" -I{} dpkg-deb --extract {} "$root"
  cp /etc/{hosts,passwd,group} "$root/etc"
  in_root ldconfig
  # pip does not start without the bundle that this package's set-up would write.
  [ ! -d "$root/usr/share/ca-certificates" ] ||
    cat "$root"/usr/share/ca-certificates/*/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
  cp "$status" "$status.new"
  for deb in "${debs[@]}"; do
    # Only these set-up scripts matter: they provide names such as c++, awk and mpiexec.
    name=${deb##*/}
    case $name in
      gcc_* | g++_* | gfortran_* | mawk_* | mpich_* | libmpich-dev_* | libblas[3-]* | liblapack[3-]*)
        dpkg-deb --info "$deb" postinst | in_root env DPKG_MAINTSCRIPT_NAME=postinst \
          DPKG_MAINTSCRIPT_PACKAGE="${name%%_*}" sh -s configure >/dev/null
        ;;
    esac
    printf '%s\nStatus: install ok installed\n\n' "$(dpkg-deb --field "$deb")" >>"$status.new"
  done
  add_kokkos_archives "$root/usr/lib/$(uname -m)-linux-gnu"
  mv "$status.new" "$status"
  rm "${debs[@]}"
}

# need GROUPS: makes sure that the root has the lines of .ci/packages that this pattern names.
need() {
  local missing
  mkdir -p "$root"
  "${unshare[@]}" true ||
    die "user namespaces are off. Have them enabled, or set Kokkos_ROOT to an installed Kokkos."
  {
    flock 9
    missing=$(sed -En "s/^($1)://p" "$here/.ci/packages" | xargs -n1 |
      grep -vxFf <(sed -n 's/^Package: //p' "$status" 2>/dev/null)) || return 0
    stage "downloading Debian packages (once; a few minutes)" download $missing
    stage "unpacking them into $root" unpack
  } 9>"$cache/lock" >&2
}
