// The site's search. It replaces the query of Sphinx's search page, which also brings
// `Search`, `Stemmer` and `stopwords`.
//
// helpers/site/search.py writes PASSAGES: each section, box and folded proof of the
// book, as {href, chapter, title, paragraphs}. Every text is reduced to its word stems
// between spaces, as in " the nois floor ", so that `includes` finds a word or phrase.
// A passage is found if it holds every term of the query. A query such as "Theorem 2"
// names a passage, and what it names comes first. The rest are in order of relevance.
(() => {
  // The weights of `relevance`. A title with the whole query outweighs all the rest.
  const TITLE_HAS_QUERY = 20;
  const TITLE_HAS_TERMS = 4;
  const EACH_MENTION = 2; // of the whole query, in a paragraph
  const MOST_MENTIONS = 3; // or the longest passage would always win
  const REFERENCE_PAGE = 0.4; // a factor: those pages mention all, and teach nothing

  const SHORTEST_PREFIX = 4; // letters; a shorter word must be the whole of a word
  const SENTENCE = 200; // characters; a shorter paragraph makes a poorer excerpt
  const EXCERPT_WORDS = 42;
  const WORDS_BEFORE_HIT = 12;

  // A number keeps its dots, so that 2 is not found in 2.1. It loses a letter that
  // follows, so that Figure 2 is found in Figure 2a.
  const WORD = /\d+(?:\.\d+)*|\p{Letter}+/gu;
  const QUOTATION = /["“”][^"“”]+["“”]/g;

  // ---- Words ----

  // A keyboard has no accents, and writes Łojasiewicz with an L.
  function wordsOf(text) {
    const decomposed = text.toLowerCase().normalize("NFKD");
    const plain = decomposed.replace(/\p{Mark}/gu, "").replaceAll("ł", "l");
    return plain.match(WORD) ?? [];
  }

  const stems = new Map(); // the book repeats its words, and stemming is slow
  function stem(word) {
    if (!stems.has(word)) stems.set(word, new Stemmer().stemWord(word));
    return stems.get(word);
  }

  function stemmed(text) {
    return ` ${wordsOf(text).map(stem).join(" ")} `;
  }

  // A term is a quotation, or a word. Without its last space, it finds longer words.
  function termsOf(query) {
    const terms = (query.match(QUOTATION) ?? []).map(stemmed);
    for (const word of wordsOf(query.replace(QUOTATION, " "))) {
      if (stopwords.includes(word)) continue;
      const isPrefix = word.length >= SHORTEST_PREFIX && !/\d/.test(word);
      terms.push(isPrefix ? stemmed(word).trimEnd() : stemmed(word));
    }
    return terms.length > 0 ? terms : [stemmed(query)];
  }

  // ---- Ranking ----
  // A `query` here is {whole, terms}. Both are stemmed, as are `title` and `texts`.

  function fractionFound(query, text) {
    const found = query.terms.filter((term) => text.includes(term));
    return found.length / query.terms.length;
  }

  // How directly the query names this passage: from 3, down to 0 for not at all.
  // A box's title is "Theorem 1.3 (Its name: the paper's Theorem 2)".
  function directness(query, title) {
    const isBox = /^ \w+ \d+\.\d+ /.test(title);
    const isThePapers = title.includes(` paper s${query.whole}`);
    if (isThePapers) return isBox ? 3 : 2;
    return isBox && title.startsWith(query.whole) ? 1 : 0;
  }

  function relevance(query, title, texts) {
    const mentions = texts.filter((text) => text.includes(query.whole)).length;
    const inOneParagraph = texts.map((text) => fractionFound(query, text));
    let score = Math.max(0, ...inOneParagraph);
    score += EACH_MENTION * Math.min(mentions, MOST_MENTIONS);
    score += TITLE_HAS_TERMS * fractionFound(query, title);
    if (title.includes(query.whole)) score += TITLE_HAS_QUERY;
    return score;
  }

  function search(query) {
    const hits = [];
    for (const passage of PASSAGES) {
      const title = stemmed(passage.title);
      const texts = passage.paragraphs.map(stemmed);
      if (fractionFound(query, [title, ...texts].join("|")) < 1) continue;
      const weight = passage.href.includes("reference/") ? REFERENCE_PAGE : 1;
      hits.push({
        passage,
        directness: directness(query, title),
        relevance: weight * relevance(query, title, texts),
      });
    }
    hits.sort((a, b) => {
      if (a.directness !== b.directness) return b.directness - a.directness;
      return b.relevance - a.relevance;
    });
    return hits.map((hit) => hit.passage);
  }

  // ---- The list of results ----

  // The whole query counts most, then its terms, and length only breaks a tie.
  function bestParagraph(query, paragraphs) {
    const worth = (paragraph) => {
      const text = stemmed(paragraph);
      const length = Math.min(text.length / SENTENCE, 1);
      const hasWhole = text.includes(query.whole) ? 1 : 0;
      return hasWhole + fractionFound(query, text) + length / 100;
    };
    return paragraphs.toSorted((a, b) => worth(b) - worth(a))[0] ?? "";
  }

  // The words around the first word of the query.
  function excerpt(query, paragraph) {
    const words = paragraph.split(" ");
    const [firstStem] = query.terms[0].trim().split(" ");
    const hit = words.findIndex((word) => stemmed(word).includes(` ${firstStem}`));
    const start = Math.max(0, hit - WORDS_BEFORE_HIT);
    const end = start + EXCERPT_WORDS;
    const shown = words.slice(start, end);
    if (start > 0) shown.unshift("…");
    if (end < words.length) shown.push("…");
    return shown.join(" ");
  }

  function listItem(query, { href, chapter, title, paragraphs }) {
    const link = document.createElement("a");
    link.href = href;
    link.textContent = title === chapter ? title : `${chapter} › ${title}`;
    const context = document.createElement("p");
    context.className = "context";
    context.textContent = excerpt(query, bestParagraph(query, paragraphs));
    const item = document.createElement("li");
    item.append(link, context);
    return item;
  }

  Search.query = (typed) => {
    const query = { whole: stemmed(typed), terms: termsOf(typed) };
    const found = search(query);
    Search.output.append(...found.map((passage) => listItem(query, passage)));
    Search.stopPulse();
    Search.title.textContent = "Search results";
    const noun = found.length === 1 ? "passage" : "passages";
    Search.status.textContent = `${found.length} ${noun} found.`;
  };
})();
