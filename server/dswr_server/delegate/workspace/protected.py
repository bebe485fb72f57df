"""File names that are protected at any depth of the workspace.

The model can neither read nor write a hidden name. It can read a trusted name, but not write it.
"""

import re
from fnmatch import translate

from dswr_server.settings.routing import STATE_DIRECTORY_NAME

_SECRETS = """
    .env[._~-]* *.env .envrc .dev.vars .npmrc .yarnrc.yml .pypirc .netrc _netrc .pgpass .htpasswd pip.conf
    .git-credentials credentials credentials.json credentials.toml api-key *.tfstate
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.keystore *.jks
    .ssh .gnupg .aws .azure .kube
"""
# Agent settings often contain tokens, so they are hidden and not only read-only.
_AGENT_SETTINGS = """
    .claude .claude.json .claude-plugin .codex .cursor .gemini .opencode opencode.json opencode.jsonc .pi
    .cline .continue .continuerc.json .copilot .devin .windsurf .roo .kiro .aider* .mcp.json mcp.json
    .vscode .idea .zed
"""
_HISTORY = f"*.git .hg .svn .jj {STATE_DIRECTORY_NAME}"
# Agents, git and other tools execute these files or follow their instructions.
_TRUSTED = """
    agents.md agents.*.md agent.md claude.md claude.*.md gemini.md .agents .cursorrules .clinerules
    .windsurfrules .continuerules .cursorignore .geminiignore .clineignore .dswr.lock .github .gitlab-ci.yml
    .gitmodules .gitattributes .gitconfig .githooks .husky .pre-commit-config.yaml lefthook.y*ml .lefthook*
    .devcontainer .devcontainer.json *.code-workspace .direnv mise.toml .mise.toml pyvenv.cfg __pycache__
    sitecustomize* usercustomize*
"""
DEPENDENCY_DIRECTORIES = ("node_modules", ".venv", "venv", "site-packages")
_PUBLIC_NAMES = frozenset((".env.example", ".env.sample", ".env.template", "cacert.pem", "roots.pem"))


def _compile_names(globs: str) -> re.Pattern[str]:
    """Return a regex that matches each whitespace-separated glob in `globs`, with or without a backup suffix."""
    # `translate` ends each pattern with a two-character anchor, which must come after the suffix.
    alternatives = "|".join(translate(glob)[:-2] for glob in globs.split())
    return re.compile(rf"(?:{alternatives})(?:~|\.(?:bak|backup|old|orig|save))?\Z")


_HIDDEN_NAME = _compile_names(_SECRETS + _AGENT_SETTINGS + _HISTORY)
_TRUSTED_NAME = _compile_names(_TRUSTED + " ".join(DEPENDENCY_DIRECTORIES))


def _normalize_name(name: str) -> str:
    """Return one form for all the variants of `name` that macOS or Windows resolve to the same file."""
    return name.casefold().rstrip(". ").removesuffix("::$data")


def is_hidden_name(name: str, is_directory: bool = False) -> bool:
    name = _normalize_name(name)
    # Many libraries have a source directory named `credentials`.
    is_public = name in _PUBLIC_NAMES or (is_directory and name == "credentials")
    return not is_public and bool(_HIDDEN_NAME.match(name))


def is_trusted_name(name: str, is_directory: bool = False) -> bool:
    name = _normalize_name(name)
    # A HEAD file can make git treat a directory as a bare repository and run the programs in its `config`.
    return bool(_TRUSTED_NAME.match(name)) or (name == "head" and not is_directory)
