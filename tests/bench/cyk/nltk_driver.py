"""Usage: nltk_driver.py count|best GRAMMAR SENTENCES

Prints NLTK's version, each sentence's count of trees or best log2 probability, and the seconds of parsing, as JSON.
"""

import json
import sys
import time
from pathlib import Path

import nltk

mode, grammar_path, sentences_path = sys.argv[1:]
source = Path(grammar_path).read_text("latin-1")
if mode == "count":
    grammar = nltk.CFG.fromstring(source)
    parser = nltk.parse.LeftCornerChartParser(grammar)
else:
    grammar = nltk.PCFG.fromstring(source)
    parser = nltk.ViterbiParser(grammar)


def answer(words):
    try:
        grammar.check_coverage(words)
    except ValueError:
        return 0
    trees = parser.parse(words)
    return sum(1 for _ in trees) if mode == "count" else next(trees).logprob()


started = time.perf_counter()
answers = [answer(line.split()) for line in Path(sentences_path).read_text("latin-1").splitlines()]
print(json.dumps({"version": nltk.__version__, "answers": answers, "seconds": time.perf_counter() - started}))
