"""The coding agents, and where each keeps its sessions."""

from awi_engine.formats.entry import Agent, Home

CLAUDE_CODE = Agent(
    "claude-code",
    "Claude Code",
    tuple(Home(f"$CLAUDE_CONFIG_DIR|{folder}", "projects/*/*.jsonl") for folder in ("~/.claude", "~/.config/claude")),
)
CODEX = Agent(
    "codex",
    "Codex",
    tuple(Home("$CODEX_HOME|~/.codex", f"{top}/**/rollout-*.jsonl*") for top in ("sessions", "archived_sessions")),
)
GEMINI = Agent("gemini-cli", "Gemini CLI", (Home("$GEMINI_CLI_HOME|~", ".gemini/tmp/*/chats/session-*.json*"),))
QWEN = Agent("qwen-code", "Qwen Code", (Home("$QWEN_RUNTIME_DIR|$QWEN_HOME|~/.qwen", "projects/*/chats/*.jsonl"),))
_DATA = "$XDG_DATA_HOME|~/.local/share"  # on every system, for the agents that use it


def _named_database(variable: str, agent: str) -> tuple[Home, ...]:
    """The variable holds a whole path, or a name in the agent's data folder."""
    within = "|".join(f"{folder}/{agent}/${variable}" for folder in _DATA.split("|"))
    return Home(f"${variable}", ""), Home(within, "")


OPENCODE = Agent(
    "opencode",
    "OpenCode",
    (
        Home(_DATA, "opencode/opencode*.db"),
        *_named_database("OPENCODE_DB", "opencode"),
        Home(_DATA, "opencode/storage/session/*/ses_*.json", "opencode-tree"),
    ),
)
_EDITORS = ("$XDG_CONFIG_HOME|~/.config", "~/Library/Application Support", "$APPDATA")  # VS Code's, and its forks'


def _tasks(extension: str) -> tuple[Home, ...]:
    tasks = f"User/globalStorage/{extension}/tasks/*/ui_messages.json"
    remote = Home("~", f".*-server*/data/{tasks}", "cline-task")
    return (*(Home(folder, f"*/{tasks}", "cline-task") for folder in _EDITORS), remote)


CLINE = Agent(
    "cline",
    "Cline",
    (
        Home(
            "$CLINE_SESSION_DATA_DIR|$CLINE_DATA_DIR/sessions|$CLINE_DIR/data/sessions|~/.cline/data/sessions",
            "*/*.messages.json",
        ),
        Home("$CLINE_DATA_DIR|$CLINE_DIR/data|~/.cline/data", "tasks/*/ui_messages.json", "cline-task"),
        *_tasks("saoudrizwan.claude-dev"),
    ),
)
ROO = Agent("roo-code", "Roo Code", _tasks("rooveterinaryinc.roo-c*"))
KILO = Agent(
    "kilo-code",
    "Kilo Code",
    (Home(_DATA, "kilo/kilo*.db"), *_named_database("KILO_DB", "kilo"), *_tasks("kilocode.kilo-code")),
)
PI = Agent(
    "pi",
    "pi",
    (Home("$PI_CODING_AGENT_SESSION_DIR|$PI_CODING_AGENT_DIR/sessions|~/.pi/agent/sessions", "**/*.jsonl"),),
)
_OPENCLAW = "$OPENCLAW_STATE_DIR|~/.openclaw"
OPENCLAW = Agent(
    "openclaw",
    "OpenClaw",
    (Home(_OPENCLAW, "agents/*/agent/openclaw-agent.sqlite"), Home(_OPENCLAW, "agents/*/sessions/*.jsonl", "pi")),
)
COPILOT = Agent(
    "copilot-cli",
    "Copilot CLI",
    tuple(Home("$COPILOT_HOME|~/.copilot", f"session-state/{files}") for files in ("*/events.jsonl", "*.jsonl")),
)
CURSOR = Agent(
    "cursor",
    "Cursor",
    tuple(Home("~/.cursor", f"projects/*/agent-transcripts/{files}") for files in ("*/*.jsonl", "*.jsonl")),
)
AMP = Agent("amp", "Amp", tuple(Home(folder, "amp/threads/T-*.json") for folder in (_DATA, "$LOCALAPPDATA")))
DROID = Agent("droid", "Droid", (Home("$FACTORY_HOME_OVERRIDE|~", ".factory/sessions/**/*.jsonl"),))
INSPECT = Agent(
    "inspect-ai",
    "Inspect AI",
    tuple(Home("$INSPECT_LOG_DIR|logs", files) for files in ("*.eval", "????-??-??T*_*_*.json")),
)
