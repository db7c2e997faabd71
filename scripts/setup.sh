# Shared by the scripts beside it: installs what is missing. Source it from the project's root.
# shellcheck shell=sh

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Usage: system_install PACKAGE..., by Debian's names. Asks first where that takes sudo.
system_install() {
    # Homebrew comes last: on Linux it has no browser, and cannot complete the system's Python.
    for manager in apt-get dnf pacman zypper apk brew ""; do
        ! have "$manager" || break
    done
    packages=
    for package; do
        case $manager:$package in
            brew:nodejs) package=node ;;
            brew:npm) continue ;;
            brew:openssh-server | pacman:openssh-server) package=openssh ;;
        esac
        packages="$packages $package"
    done
    case $manager in
        apt-get) install="apt-get update -q && apt-get install -qy --no-install-recommends" ;;
        dnf) install="dnf install -y" ;;
        pacman) install="pacman -S --needed --noconfirm" ;;
        zypper) install="zypper --non-interactive install" ;;
        apk) install="apk add" ;;
        brew) install="brew install" ;;
        *) fail "Missing: $*. No package manager that this script knows was found." \
            "Install that (on macOS, with Homebrew) and run this again." ;;
    esac
    install=$install$packages
    case "$manager$packages" in # Debian would start it, and the tests need only the program.
        apt-get*openssh-server*)
            install="install -Dm644 /dev/null /etc/ssh/sshd_not_to_be_run && $install"
            ;;
    esac
    if [ "$manager" = brew ] || [ "$(id -u)" -eq 0 ]; then
        echo "Installing $* ..." >&2
        sh -c "$install" </dev/null >&2
        return
    fi
    [ -t 0 ] || fail "Missing: $*. Installing that takes sudo." "Run: sudo sh -c '$install'"
    printf "Missing: %s. Run sudo sh -c '%s'? [y/N] " "$*" "$install" >&2
    read -r answer || answer=
    case $answer in
        [yY]*) sudo sh -c "$install" >&2 ;;
        *) fail "Nothing was installed." ;;
    esac
}

find_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "watchbill needs Python 3.11 or later." "Install it and run this again."
}

pip_install() {
    .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@" </dev/null >&2
}

# Usage: install_project [EXTRAS]. Keeps .venv in step with pyproject.toml.
install_project() {
    wanted="$PWD $(cksum <pyproject.toml) ${1:-}"
    case $(cat .venv/installed 2>/dev/null) in
        "$wanted"*) [ ! -x .venv/bin/python ] || return 0 ;;
    esac
    find_python
    # Debian and Ubuntu ship Python without the part that makes environments.
    "$python" -c 'import ensurepip' 2>/dev/null || system_install "$python-venv"
    echo "Installing watchbill into $PWD/.venv ..." >&2
    "$python" -m venv --clear .venv
    # An older pip writes a launcher that imports `re`, which adds a third to a quick command.
    pip_install 'pip>=25.2'
    pip_install ${1:+--no-compile} --editable ".${1:-}"
    .venv/bin/python -m compileall -q src >&2
    echo "$wanted" >.venv/installed
}

install_for_use() {
    have tmux || system_install tmux
    install_project
}

# Without it the tests use an ntfy on the PATH, or skip what needs one.
install_ntfy() {
    version=2.21.0
    if have micromamba && [ "$(cat .tools/ntfy/installed 2>/dev/null)" != "$version" ]; then
        echo "Installing ntfy into $PWD/.tools ..." >&2
        rm -rf .tools/ntfy
        if micromamba create -qy -p "$PWD/.tools/ntfy" -c conda-forge "ntfy=$version" </dev/null >&2; then
            echo "$version" >.tools/ntfy/installed
        else
            echo "ntfy $version could not be installed here." >&2
        fi
    fi
}

# With RIG_NEWEST set, the latest release of each agent in place of the pinned one.
install_agents() {
    agents='@anthropic-ai/claude-code|@google/gemini-cli|@openai/codex|opencode-ai'
    mkdir -p .tools/agents
    if [ -n "${RIG_NEWEST:-}" ]; then
        rm -rf .tools/agents/node_modules .tools/agents/package.json.installed
        sed -E "s#(\"($agents)\": )\"[^\"]*\"#\\1\"latest\"#" rig/package.json
    else
        cat rig/package.json
    fi >.tools/agents/package.json
    if ! cmp -s .tools/agents/package.json .tools/agents/package.json.installed; then
        echo "Installing the agents into $PWD/.tools ..." >&2
        npm install --prefix .tools/agents --no-package-lock --no-audit --no-fund --loglevel=error >&2
        cp .tools/agents/package.json .tools/agents/package.json.installed
        [ -z "${RIG_NEWEST:-}" ] || npm list --prefix .tools/agents >&2 || true
    fi
}

install_browser() {
    for browser in chromium chromium-browser google-chrome; do
        ! have "$browser" || return 0
    done
    if [ "$(uname)" != Darwin ]; then
        system_install chromium
    elif [ ! -d "/Applications/Google Chrome.app" ]; then
        system_install google-chrome
    fi
}

install_for_development() {
    missing=
    have tmux || missing="$missing tmux"
    have curl || missing="$missing curl"
    have rclone || missing="$missing rclone"
    have sshd || [ -x /usr/sbin/sshd ] || missing="$missing openssh-server"
    have npm || missing="$missing nodejs npm"
    # shellcheck disable=SC2086
    [ -z "$missing" ] || system_install $missing
    (install_agents; install_ntfy) &
    downloads=$!
    install_project '[dev]'
    install_browser
    wait "$downloads"
    PATH=$PWD/.venv/bin:$PATH
}
