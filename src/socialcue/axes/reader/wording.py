"""Put a reply's wording into one plain form, in which the only capitals are the options that it mentions.

`The answer is **B**, not A. A man speaks.` becomes `the answer is #B, not A. a man speaks.`
A `#` shows that the letter was set off as an option, and `SEVERAL` stands for a list, such as "A or B".
"""

import re
import unicodedata
from collections.abc import Sequence

SEVERAL = "Z"

_PUNCTUATION = str.maketrans("。、【】「」“”‘’–—\t#", '.,[]""""\'\'--  ')
_BOXED = re.compile(r"\\boxed ?\{(?:\\[a-z]{1,8}\{)?([^{}]{1,200})\}\}?|<answer>", re.IGNORECASE)
_MARKUP = re.compile(
    r"\\(?:text|math)[a-z]{0,2}|\\[()\[\]]|</?[a-z]{2,12}>|```[a-z]{0,8}|[*`${}]|(?<![a-z])_|_(?![a-z])"
)
_QUOTATION = re.compile(
    r"(?P<said>\b(?:says?|said|saying|asks?|asked|replie[sd]|with)[,:]? ?)?"
    r'"(?P<words>[^"\n]{0,500})"(?P<key> ?:)?'
)
_QUOTED_ANSWER = re.compile(r"(?i:option )?\(?[A-H](?:$|[.):])|(?i:yes|no)\b")

_WORD = "0-9A-Za-zÀ-ɏЀ-ӿ"
_ALONE = rf"(?![{_WORD}]|'[a-z]|-[a-z0-9]|/[a-z]|\.[A-Za-z]\.|[+°])"
# After these, an A is no article.
_AFTER_A_LETTER = (
    r"(?:is|was|seems|appears|fits|matches|best describes|would|could|might|can|says|states|fails|does|"
    r"has|because|since|as|and|or|but|which|with|for|to|in|at|if|from|based|here|then|too|instead|[Tt]he|"
    r"(?:(?:in)?correctly|accurately) \w{1,12}s)\b(?!-)"
)
_ARTICLE = rf"A (?!{_AFTER_A_LETTER}|[A-H]\b)[{_WORD}\"']|a (?!(?:because|or|and|is)\b)"
_NAMED_BY_A_LETTER = r"(?i:speaker|person|man|woman|plan|vitamin|grade|room|team|gate|mrs?\.?|dr\.?)"
_MENTION = re.compile(
    rf"(?P<name>\b{_NAMED_BY_A_LETTER} [A-H]\b(?![.)] ))"
    r"|(?:\b(?i:options?|choice|letter)|选项) ?"
    rf"(?:[(\[\"']([A-Ha-h])[)\]\"']|(?<![{_WORD}])(?!a \w)([A-Ha-h]){_ALONE})"
    rf"|(?<![{_WORD}])[(\[\"'<] ?([A-Ha-h]) ?[)\]\"'>]"
    rf"|(?<![{_WORD}'])(?!(?<=/)[a-h])(?<![A-Za-z]\.(?=[A-Za-z]\.))(?!{_ARTICLE})(?P<bare>[A-Ha-h]){_ALONE}"
)
_BOLD_LETTER = re.compile(r"\*\*([A-H])\*\*")
_YES_OR_NO = re.compile(
    rf"(?<![{_WORD}])(?:(?P<A>yes|yeah|yep|oui|ja|sí)|nope|not yet|not now|nein|non|no)"
    r"(?=$|\n| ?[^\w\s-]| ?- | (?:because|since|as|or|and|but|is|the|he|she|they|it|i|[A-H])\b)"
    r"|(?<![^\s:,.(\"是为])(?:(?P<shi>是的?|应该)|不是|不应该|否|不)(?=$|[\s,.!)\"])",
    re.MULTILINE,
)
_LETTER = "#?[A-H]"
_OR = r"(?:,? \(?or (?:maybe |perhaps |possibly |else )?| ?[/&或和] ?|-| (?:and/or|nor|vs\.?) )"
_LIST = re.compile(
    rf"{_LETTER}(?:(?:, ?{_LETTER}){{0,7}}(?:{_OR}{_LETTER}| and {_LETTER}(?! is| was))"
    rf"|(?:, ?{_LETTER}){{1,7}}(?:, and {_LETTER}|(?=$|[.)\n]))|(?:[.)]? {_LETTER}){{2,7}}(?=\.?$))"
)


def marked(text: str, options: Sequence[str] = (), yes_no: bool = False) -> str:
    """Return a text in the plain form. With `yes_no`, the words yes and no are mentions of A and B."""
    for option in sorted(options, key=len, reverse=True):
        # An option's own words, like a quotation's, say nothing of which option is right.
        if option.count(" ") > 2 and option in text:
            text = text.replace(option, "~." if option.endswith(".") else "~")
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    text = _BOXED.sub(lambda found: f" final answer: {found[1] or ''}", text)
    text = _MARKUP.sub("", _BOLD_LETTER.sub(r"(\1)", _QUOTATION.sub(_without_speech, text)))
    text = "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))
    pieces, position = [], 0
    for found in _MENTION.finditer(text):
        if not found["name"]:
            letter = found[found.lastindex or 0].upper()
            pieces += [text[position : found.start()].lower(), letter if found["bare"] else f"#{letter}"]
            position = found.end()
    text = "".join([*pieces, text[position:].lower()])
    if yes_no:
        text = _YES_OR_NO.sub(lambda found: "A" if found.lastgroup else "B", text)
    return _LIST.sub(_list_as_one_mention, text).replace('"', "")


def _without_speech(found: re.Match[str]) -> str:
    words = found["words"]
    is_speech = found["said"] or (" " in words and not found["key"] and not _QUOTED_ANSWER.match(words))
    if not is_speech or len(words) == 1:
        return found[0]
    return f"{found['said'] or ''}~{'.' if words.endswith(('.', '!', '?')) else ''}"


def _list_as_one_mention(listed: re.Match[str]) -> str:
    letters = set(filter(str.isupper, listed[0]))
    return letters.pop() if len(letters) == 1 else SEVERAL
