"""The phrases in which replies speak of an option. Each matches marked wording, over a bounded stretch."""

import re


def _any(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


def _words(*choices: str) -> str:
    return rf"\b{_any(*choices)}\b"


def _each(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.MULTILINE) for pattern in patterns]


_LETTER = r"#?(?P<letter>[A-HZ])"
_ADVERB = r"(?!unlike|hard|part|near|on)[a-z]{2,12}ly|most|therefore|thus|still|indeed|either|both|just"
_FILLER = rf"(?:[\s:,(\[>-]|{_words(_ADVERB)}){{0,10}}"
_THEN_LETTER = _FILLER + _LETTER
_SENTENCE_START = r"(?:^|(?<=[.!?] )|(?<=\.\.\.))"
_BULLET = r"(?:[-•>+] ?|\d\. )?"

_ANSWER = _any(
    "answer|答案|答え|正解",
    _words("choice|decision|verdict|conclusion|prediction|selection|respuesta|réponse|antwort"),
)
_IS = _any(_words("is|was|be|remains|es|est|ist|lautet"), "'s|[:=是为為は→]| -|->")
_GOOD = _words(
    "correct|right|best|better|closest|accurate|appropriate|fitting|suitable|most (?:likely|plausible)"
)
_CHOOSES = _words(
    "choose|chose|choosing|pick|select|selected|opt for|go(?:ing)? (?:with|for)|lean(?:ing)? towards?",
    "(?:i|i'd|i would|i'll) (?:say|guess)|i meant?|(?:answer|mind)(?: from #?[A-H])? to",
)
_IS_GOOD = _any(
    rf"(?:is|seems|appears|would|must|looks)(?: to)?(?: be)?{_FILLER}(?:the |my )?(?:most |only )?"
    + _any(_GOOD, "(?:final )?answer|choice"),
    rf"(?:as )?the (?:most )?{_GOOD}|is the only (?:one|option|choice) that(?! \w+(?:n't| not))",
    r"(?:fits|matches)(?: \w{1,12})? (?:best|better)",
    r"(?:best|(?:most )?(?:correctly|accurately)) \w{2,12}s\b|it is\b|是?正确",
)
_POINTS_TO = _words(
    "match(?:es|ing)|fits|supports|points? to|leaves|leaving|i (?:think|believe)|make (?:it|that)",
    "(?:correspond(?:s|ing)|align(?:s|ing)|consistent|in line) (?:to|with)",
    "(?:described|stated|captured|paraphrased|reflected|represented|summari[sz]ed) (?:in|by)",
    "(?:it|that|this|which)(?:'s| is| (?:must|should|would|has to) be)",
)
_SO = _words("so|therefore|thus|hence|probably|likely|definitely|actually|wait|but")

STATING = _each(
    rf"{_ANSWER}(?:[^.!?\nA-H]{{0,80}}?{_IS})?{_THEN_LETTER}",  # The answer to this is B
    rf"(?:{_GOOD}|正确|最)[^.,!?\nA-H]{{0,100}}?(?:\bis\b|\bbe\b|[是为]){_THEN_LETTER}",  # The best fit is B
    rf"{_GOOD} (?:option|one|response|match|fit|letter) ?:{_THEN_LETTER}",
    rf"^\W?(?:option|response|output|result|correction) ?:{_THEN_LETTER}",
    rf"(?:{_CHOOSES}|[选選]择?){_THEN_LETTER}",
)
SHOWING = _each(
    rf"{_SENTENCE_START}{_BULLET}{_LETTER}(?=[.!)\]]{{0,3}}$)",  # The letter alone
    rf"{_LETTER}(?:[.):]? ~\.?| \(~\.?\))? ?{_IS_GOOD}",  # B is the closest
)
HINTING = _each(
    _POINTS_TO + _THEN_LETTER,
    rf"{_LETTER} (?:(?:{_ADVERB}) )?(?:matches|fits|aligns|corresponds)\b",
    rf"(?:{_SO},?|,| -|->|→) ?{_LETTER}(?=[.!]|$|,? because)",
    rf": ?{_LETTER}(?=[.!]?$)",
    r"#(?P<letter>[A-H])(?=[.!]?\Z)",
)

_THE_ANSWER = rf"(?:(?:the|my|final|{_GOOD}) ){{0,3}}(?:{_ANSWER}|option)"
OPENING = re.compile(rf"\W{{0,6}}(?:(?:{_THE_ANSWER} ?(?:is|[:是为])?|i (?:choose|pick))\W{{0,6}})?")
"""The words that may precede the answer in a reply that opens with its answer."""
ANSWER_LABEL = re.compile(rf"\W{{0,6}}{_THE_ANSWER} ?:\W{{0,6}}")

_AFTER_A_LABEL = _any(
    r"[.):,!;]| ?[-(] ?", rf" (?=~|#?(?P=letter)|{_words('because|since|as|the|he|she|they')})"
)
LABEL = re.compile(
    rf"(?P<leads>{_SENTENCE_START}{_BULLET}|(?<=: ))?{_LETTER}(?(leads){_AFTER_A_LABEL}|[.)] )", re.MULTILINE
)
"""A letter that heads some text. Only one that `leads` its sentence can be a choice."""

_THAT_IS = (
    r"(?:^ ?(?:is )?|[-:(.,] ?|\b(?:this|that|which|option|statement|one)(?: is|'s| seems) (?:the |also )?)"
)
REJECTION = re.compile(
    _any(
        "incorrect|inaccurate|[✗✘❌]|错误|不正确|not (?:correct|right|accurate|the answer)",
        rf"(?:{_THAT_IS}|\b(?:this|it|which) )does(?:n't| not) (?:match|fit)",
        rf"{_THAT_IS}(?:wrong|false)\b|[-:] no\b",
    )
)
APPROVAL = re.compile(
    _any(
        "[✓✔✅]", rf"{_THAT_IS}(?:correct|accurate|best|true(?=[.)]|$))\b", r"\bthis (?:\w{2,12}ly )?matches"
    )
)
SURVEY = re.compile(
    _words(
        "options|choices|answers|statements|possibilities|each (?:answer )?(?:option|choice|answer|one)",
        "analy[sz]e|evaluate|break (?:it )?down|go through",
    )
    + rf"(?:(?!\b(?:is|be|answer)\b)[^.\n]){{0,60}}(?::\s?|\.?\n){_BULLET}#?\Z"
)
LIST_FROM_A = re.compile(rf"A[.):].{{0,300}}\s{_BULLET}#?B[.):].{{0,300}}\s{_BULLET}#?C[.):]")
TURN_TO_OTHERS = re.compile(r"\bother|why not|incorrect|\bwrong|explanation|reason")

DENIAL = re.compile(
    "n't|不|"
    + _words(
        r"not|cannot|never|neither|nor|none|unable|impossible|unlikely|hard to|difficult to|partial\w*",
        r"than|unlike|instead of|except|wrong|incorrect|least|contradicts?",
        r"eliminat\w*|exclud\w*|rul\w{1,3} out|reject\w*|discard\w*",
        r"(?:second|next)[ -](?:best|choice|closest|most)|another|alternative|tempt\w*",
        r"initial\w*|first thought|previous\w*|(?:might|may|could) (?:think|say|choose|pick|argue|seem)",
        r"consider|check|look at|evaluate|examine|analy[sz]e|(?:start|begin) with",
    )
)
"""Words that keep the rest of their clause from being the reply's own choice."""
SUPPOSITION = re.compile(
    "如果|" + _words(r"if(?! i | we | forced)|unless|whether|otherwise|suppose|for example|e\.g|such as")
)
QUALIFICATION = re.compile(
    r"[^.\n]{0,3}\?| (?:(?:is|was|are) )?(?:wrong|incorrect)\b| (?:is|was) not|,? (?:only )?if\b"
)
RESERVATION = re.compile(r"^ (?:only )?(?:about|in that|regarding|alternative)\b|\b(?:but|except)\b")

SPEAKING = re.compile(
    r"\b(?:should|ought to|needs to)(?P<denied> not|n't)? (?:now |\w{2,12}ly )?"
    r"(?:(?P<waits>wait|(?:remain|stay|keep) (?:silent|quiet)|(?:keep|continue) listening|hold off)"
    r"|speak|begin|start|respond|reply|take (?:the|a|his|her|their) (?:\w{2,12} )?(?:turn|floor))\b"
    r"|\bit(?:'s| is)(?P<early> not)? (?:now |yet )?(?:the \w{2,12}'s|his|her|their|my) turn"
)
NOT_NOW = re.compile(r"\b(?:after|later|once|when|only|if|or)\b|\?")

_SECOND_THOUGHTS = _any(
    r"(?:[.!?,\n(-]|\bbut|\bno|\boh) ?wait(?:[,!]|\.\.| ?-| no| [A-H])|\bcorrection:|等等",
    _words("on second thoughts?|on reflection|scratch that|my mistake|i was wrong"),
    r"\bchang\w{1,3} my (?:mind|answer)|\b(?:let me|let's|upon) re-?(?:consider|think|examin|evaluat)",
)
RETRACTION = re.compile(
    rf"{_SECOND_THOUGHTS}|\b(?:no|actually),? that(?:'s| is) (?:wrong|not right|incorrect)"
)
CHANGE_OF_MIND = re.compile(
    _any(
        _SECOND_THOUGHTS,
        r"(?:[.!?,-] ?|\n|but )(?:actually|no,|sorry|oops|hmm)",
        _words("i meant?|(?:looking|listening|watching) again"),
    )
)
CONCLUSION = re.compile(
    "最终|所以|因此|" + _words("final|therefore|thus|so|however|but|instead|revised|overall|conclusion")
)
_OR_PERHAPS = _words(
    "or|maybe|perhaps|possibly|otherwise|alternatively",
    "(?:could|might|may)(?: also| equally| just as well)? be",
)
ALTERNATIVE = re.compile(
    rf"{_OR_PERHAPS},? #?([A-H])|([A-H]) (?:is|seems) (?:equally|just as|also (?:correct|right))"
)
