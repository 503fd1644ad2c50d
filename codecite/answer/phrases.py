"""The fixed sentences of an answer, in each language that has them."""

from dataclasses import dataclass

from codecite.human_language import is_chinese


@dataclass(frozen=True, slots=True)
class Phrases:
    extract: str = "Extract: the code that best matches the question. No language model wrote it."
    computed: str = "Extract: computed from the repository. No language model wrote it."
    small_model: str = "The code that best matches. Each note is by a very small model: check it."
    no_sources: str = "There are no sources to show."
    from_memory: str = "No sources were given: this is from the model's memory, and cites nothing."
    note: str = "Model's note:"
    members: str = "Defines {}."
    related: str = "Related"
    choose_model: str = (
        "For a written answer, set `--llm` or `CODECITE_LLM` to `local`, `ollama:MODEL`, "
        "`openai:MODEL` or `anthropic:MODEL`."
    )
    not_found: str = "The indexed code does not seem to hold the answer."
    unknown: str = "Nowhere in the code: {}."
    near: str = "Close names: {}."
    closest: str = "The closest code: {}."
    proposed: str = "Proposed code, not in the repository and not run:"
    no_such_name: str = " (not in the repository)"
    no_such_quote: str = " (not in the sources)"
    unverified: str = " (unverified)"
    cut_off: str = "(The reply was cut off here.)"
    comma: str = ", "


ENGLISH = Phrases()
CHINESE = Phrases(
    extract="摘录：与问题最相关的代码，未经语言模型撰写。",
    computed="摘录：根据仓库计算得出，未经语言模型撰写。",
    small_model="以下是最相关的代码。每条说明由很小的模型写成，请自行核对。",
    no_sources="没有可显示的来源。",
    from_memory="未提供来源：以下内容出自模型的记忆，没有引用。",
    note="模型说明：",
    members="定义了 {}。",
    related="相关代码",
    choose_model=(
        "如需成文的回答，请将 `--llm` 或 `CODECITE_LLM` 设为 `local`、`ollama:MODEL`、"
        "`openai:MODEL` 或 `anthropic:MODEL`。"
    ),
    not_found="已索引的代码中似乎没有这个问题的答案。",
    unknown="代码中没有出现：{}。",
    near="相近的名称：{}。",
    closest="最接近的代码：{}。",
    proposed="建议的代码，不在仓库中，也未运行过：",
    no_such_name="（仓库中不存在）",
    no_such_quote="（来源中没有这段代码）",
    unverified="（未经核实）",
    cut_off="（回答在此处中断。）",
    comma="、",
)


def phrases_for(question: str) -> Phrases:
    return CHINESE if is_chinese(question) else ENGLISH
