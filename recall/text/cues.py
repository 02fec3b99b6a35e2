"""Words that show what kind of prompt or query a text is. Each set holds terms, as the index does."""

from collections.abc import Iterable

from . import analysis


def _terms(words: str) -> frozenset[str]:
    """A Chinese word gives its pairs of characters. One character alone has too many meanings."""
    return frozenset(term for term in analysis.content_terms(words) if len(term) > 1)


# They frame a request and are no part of its subject: "give me an overview of", "remind me".
FRAMING = _terms("""
    anything brief conversation currently describe detail discuss earlier everything explain give hello help
    hey hi info information know latest let mention need now nowadays ok okay overview quick recall recap
    remember remind rundown say show something summarise summarize summary talk tell thanks thing want
    介绍 概述 概况 总结 告诉 讲讲 说说 一下 关于 记得 知道 情况 现在 目前 当前 帮我 给我 解释
""")

# Most prompts to a coding agent have some of these, whatever they are about.
EVERYDAY = _terms("""
    add answer app application argument array best better build call case change check class code create
    data define different difference element ensure error example file find fix follow function generate get
    good implement include input issue item like line list look loop make method need new number object one
    output parameter possible print problem program project provide put remove rename result return run
    script set simple solution solve start step string sure take text try two type typo update use user value
    variable way work write
    代码 函数 变量 文件 方法 问题 实现 使用 修改 添加 错误 一个 这个
""")

# A prompt of these alone is an errand on the work at hand: "commit it", "run the tests again".
CHORES = _terms("""
    apply build change clean commit compile diff error file fix format lint linter last make push rebuild redo
    rerun revert run save show test tidy typo undo
    提交 推送 运行 测试 撤销 重试 格式化 跑一下 修复
""")

# They point at pasted output and add nothing to it: "this just broke, any idea?"
TROUBLE = _terms("""
    broke broken bug crash died fail failure happen idea log mean red see trace wrong 报错 失败 出错 看看
""")

# They tell that something is no longer as it was.
CHANGES = _terms("""
    anymore changed downgraded dropped instead migrated moved now rebuilt relocated renamed replaced scrap
    switched upgraded 现在 改成 改为 改用 改到 换成 换到 迁移 升级 搬到 不再
""")

# For where someone lives or works, the events that change it.
CHANGED_BY = {
    term: _terms(events)
    for states, events in (
        ("live reside 住在 居住 住哪", "moved relocated settled 搬到 搬家 搬去"),
        ("work employer 工作 上班", "joined hired quit resigned 入职 跳槽 离职"),
    )
    for term in _terms(states)
}

# No other language uses these much.
ENGLISH = frozenset(
    analysis.plain_words("""
        about and any did does from how our should that the their there this what when where which who why
        with would you your
    """)
)
# The articles, question words and the like of other languages, without accents. None is common in English.
FOREIGN = _terms("""
    der die das dem den des ein eine einen und ist sind wird werden wir ich wie wo wann wer warum welche
    welcher mit von zu auf fur nicht haben unser unsere
    le la les un une du de et est sont nous je que qui quel quelle quand ou pourquoi dans pour avec sur notre
    el los las una del en es cual cuando donde como quien por para se nuestro nuestra esta estan
    il lo gli di che della sono quale quando dove perche os um uma da na em qual onde sao nosso
    het een van zijn wij wat waar wanneer hoe welke voor och og ar er att det pa vi vad hvad hva hvor nar
    sie jest gdzie kiedy jak czy ktory bir ve bu ne nerede nasil mika missa milloin ja yang dan kapan apa
    на не что как где когда кто какой какая какие мы это по для из наш
""")


def framing(terms: Iterable[str]) -> frozenset[str]:
    """Those of these terms that only frame a request, with the single characters of the Chinese ones."""
    found = FRAMING.intersection(terms)
    return found.union(*filter(analysis.unspaced, found))
