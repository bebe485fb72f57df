"""The delegation settings. A setting that the `deepseek-mcp` connector also has uses the same variable."""

from typing import Any

from dswr_server.settings.routing import EFFORTS, MODELS, TASK_TYPES
from dswr_server.settings.types import (
    BooleanSetting,
    ChoiceSetting,
    FloatSetting,
    IntegerSetting,
    Setting,
    StringSetting,
)

_THINKING_CHOICES = ("enabled", "disabled")
_EFFORT_CHOICES = EFFORTS[1:]

ALLOW_COMMANDS = StringSetting(
    "allowCommands",
    "DEEPSEEK_ALLOW_COMMANDS",
    "Additional commands that run without approval, separated by `;`.",
)
SANDBOX_PATHS = StringSetting(
    "sandboxPaths",
    "DEEPSEEK_SANDBOX_PATHS",
    "Additional directories that commands can read, in the format of PATH.",
)
COMMAND_TIMEOUT = IntegerSetting(
    "commandTimeoutMs", "DEEPSEEK_COMMAND_TIMEOUT_MS", "Timeout of one command.", 300_000, 100, 3_600_000
)
CHAT_TIMEOUT = IntegerSetting(
    "chatTimeoutMs",
    "DEEPSEEK_CHAT_TIMEOUT_MS",
    "Timeout of one request to the model.",
    900_000,
    100,
    3_600_000,
)
ELICITATION = BooleanSetting(
    "elicitation", "DEEPSEEK_ELICITATION", "Request approvals in a form, if the agent can show one.", True
)
APPROVAL_PROMPT = ChoiceSetting(
    "approvalPrompt",
    "DEEPSEEK_APPROVAL_PROMPT",
    "`agent`: Claude Code always asks before `approve_actions`. Converge sets it with that rule.",
    "terminal",
    ("terminal", "agent"),
    is_allowed_in_file=False,
)
MAX_COST = FloatSetting(
    "maxCost",
    "DEEPSEEK_MAX_COST",
    "Cost limit of one task in US dollars, including its areas and follow-ups.",
    2,
    0.001,
    1_000,
)
MAX_TOKENS = IntegerSetting(
    "maxTokens",
    "DEEPSEEK_MAX_TOKENS",
    "Input token limit of one call; a cached token counts as 0.1.",
    3_000_000,
    50_000,
    50_000_000,
)
COMPACTION_THRESHOLD = IntegerSetting(
    "compactAtTokens",
    "DEEPSEEK_COMPACT_AT_TOKENS",
    "Prompt size at which old tool output is shortened.",
    60_000,
    1_000,
    900_000,
)
MAX_STEPS = IntegerSetting("maxSteps", "DEEPSEEK_MAX_STEPS", "Step limit of one call.", 25, 1, 200)
THINKING = ChoiceSetting(
    "thinking",
    "DEEPSEEK_THINKING",
    "Thinking mode for every task type.",
    "",
    _THINKING_CHOICES,
    unset_label="by task type",
)
EFFORT = ChoiceSetting(
    "reasoningEffort",
    "DEEPSEEK_REASONING_EFFORT",
    "Reasoning effort when thinking is enabled.",
    "low",
    _EFFORT_CHOICES,
)

MAX_STEPS_BY_TYPE = {
    task_type: IntegerSetting(
        f"maxSteps{task_type.title()}",
        f"DEEPSEEK_MAX_STEPS_{task_type.upper()}",
        f"Step limit for `{task_type}`.",
        max_steps,
        1,
        200,
    )
    for task_type, max_steps in (("review", 80), ("research", 80), ("debug", 50), ("plan", 40))
}
THINKING_BY_TYPE = {
    task_type: ChoiceSetting(
        f"thinking{task_type.title()}",
        f"{THINKING.environment_variable}_{task_type.upper()}",
        f"Thinking mode for `{task_type}`.",
        "",
        _THINKING_CHOICES,
    )
    for task_type in TASK_TYPES
}
EFFORT_BY_TYPE = {
    task_type: ChoiceSetting(
        f"reasoningEffort{task_type.title()}",
        f"{EFFORT.environment_variable}_{task_type.upper()}",
        f"Reasoning effort for `{task_type}`.",
        "",
        _EFFORT_CHOICES,
    )
    for task_type in TASK_TYPES
}

# For each model: the prices of cached input, uncached input and output.
PRICES_BY_MODEL = {
    model: tuple(
        FloatSetting(
            f"price{model.title()}{token_type.title()}",
            f"DEEPSEEK_PRICE_{model.upper()}_{token_type.upper()}",
            f"Peak price of `{model}` in US dollars per million {token_description} tokens.",
            price,
            0,
            1_000,
        )
        for token_type, token_description, price in zip(
            ("hit", "miss", "output"), ("cached input", "uncached input", "output"), prices, strict=True
        )
    )
    for model, prices in zip(MODELS, ((0.006, 0.30, 1.20), (0.044, 1.32, 3.96)), strict=True)
}

DELEGATION_SETTINGS: tuple[Setting[Any], ...] = (
    *(value for value in globals().values() if isinstance(value, Setting)),
    *MAX_STEPS_BY_TYPE.values(),
    *THINKING_BY_TYPE.values(),
    *EFFORT_BY_TYPE.values(),
    *(*prices for prices in PRICES_BY_MODEL.values()),
)
