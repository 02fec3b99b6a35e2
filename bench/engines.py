"""sealmem's search alone beside bm25s and tantivy: in process, on one thread, with no access control.

Each stems, drops English stop words and finds the best ten for a query's text. Needs the `bench` extra.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import bm25s
import corpus
import meaning
import Stemmer
import tantivy
from ours import TOP, Ours, memories
from timing import in_turn, show, show_spread

Search = Callable[[str], list[Any]]


def with_bm25s(texts: list[str]) -> Search:
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(text: str) -> list[Any]:
        terms = bm25s.tokenize(text, return_ids=False, **options)
        return list(index.retrieve(terms, k=TOP, show_progress=False).documents[0])

    return search


def with_tantivy(texts: list[str]) -> Search:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    analyzer = (
        builder.filter(tantivy.Filter.stopword("english")).filter(tantivy.Filter.stemmer("english")).build()
    )
    schema = (
        tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="english", index_option="freq").build()
    )
    index = tantivy.Index(schema)
    index.register_tokenizer("english", analyzer)
    writer = index.writer(num_threads=1)
    for text in texts:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(text: str) -> list[Any]:
        terms = (
            tantivy.Query.term_query(schema, "text", term, "freq") for term in set(analyzer.analyze(text))
        )
        any_term = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        # Counting the matches would keep it from skipping those that cannot be among the best.
        return list(searcher.search(any_term, TOP, count=False).hits)

    return search


def built(name: str, build: Callable[[Any], Any], source: list[Any]) -> Any:
    start = time.perf_counter()
    index = build(source)
    show(f"{name}, build", time.perf_counter() - start, "s")
    return index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--vectors", action="store_true", help="also measure synthetic 384-dimension vectors")
    args = parser.parse_args()
    stored = list(memories(corpus.repeated(corpus.source(args.folder), args.size, args.growing)))
    queries = corpus.queries(args.folder, args.growing)
    texts, ours = [memory.text for _, memory in stored], built("sealmem", Ours, stored)
    searches = {
        "tantivy": built("tantivy", with_tantivy, texts),
        "bm25s": built("bm25s", with_bm25s, texts),
        "sealmem's BM25": ours.bm25,
        "sealmem's full ranking": ours.ranked,
    }
    for name, search in searches.items():
        if not search(texts[0]):
            sys.exit(f"{name} finds nothing for the first text, so its times would mean nothing")
    show_spread(in_turn(searches, queries), "tantivy")
    show("sealmem's index", ours.part.bytes / 2**20, "MB")
    if args.vectors:
        meaning.measure(ours, queries)


if __name__ == "__main__":
    main()
