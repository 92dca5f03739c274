mod edits;

use super::*;

/// For each grammar: a file, and the same code in another layout with other comments. A line that ends in
/// `@` in the first is cited; the mark is taken out.
const SAMPLES: [(&str, &str, &str); 11] = [
    (
        "a.py",
        "class Store:\n    def save(self, note):\n        if self.durable:\n            write(note, 'a', limit=30)@\n            sync(a + b * c)@\n        return None\n",
        "# Notes.\nclass Store:\n  def save(self, note: str) -> None:\n    '''Saves.'''\n    if (\n      self.durable\n    ):\n      write(\n        note,  # why\n        \"a\",\n        limit = 30,\n      ); sync((a + b*c))\n    return None\n",
    ),
    (
        "a.js",
        "function save(note) {\n  if (durable) {\n    write(note, 'a', {limit: 30})@\n    each(x => sync(x))@\n  }\n}\n",
        "/** Saves. */\nfunction save(note) { if (durable) {\n write(\n note, \"a\", { limit: 30, }, ); // why\n each((x) => sync(x)); } }\n",
    ),
    (
        "a.ts",
        "interface Options {\n  limit: number,@\n  mode: 'a' | 'b'@\n}\n",
        "interface Options { limit: number; /* why */ mode:\n | \"a\"\n | \"b\"; }\n",
    ),
    (
        "a.go",
        "package a\n\nfunc (s *Store) Save() {\n\tif s.durable {\n\t\twrite(note, \"a\", 30)@\n\t\tsync(a + b*c)@\n\t}\n}\n",
        "package a\n// Save saves.\nfunc (s *Store) Save() { if s.durable {\n write(\n note, \"a\",\n 30,\n ); sync(a+b*c) } }\n",
    ),
    (
        "a.rs",
        "impl Store {\n    fn save(&self) {\n        if self.durable {\n            write(note, \"a\", |x| x + 30);@\n            match a { A => return, B => go() }@\n        }\n    }\n}\n",
        "impl Store { /// Saves.\n fn save(&self) { if self.durable { write(\n note, \"a\", |x| { x + 30 },\n ); // why\n match a {\n A => { return; }\n B => go(),\n }\n } } }\n",
    ),
    (
        "A.java",
        "class Store {\n  void save() {\n    if (durable) {\n      write(note, \"a\", 30);@\n      sync(a + b * c);@\n    }\n  }\n}\n",
        "/** Notes. */ class Store { void save()\n{ if (durable)\n{ write(note,\n \"a\", /* why */ 30); sync(a+b*c); } } }\n",
    ),
    (
        "a.c",
        "void save(void) {\n  if (durable) {\n    write(note, \"a\", 30);@\n    sync(a + b * c);@\n  }\n}\n",
        "/* Saves. */ void\nsave(void)\n{ if (durable)\n{ write(note,\n \"a\", /* why */ 30); sync(a+b*c); } }\n",
    ),
    (
        "a.yaml",
        "server:\n  durable:\n    limit: 30@\n    mode: 'a'@\n",
        "# Notes.\nserver:\n    durable:\n\n        limit:   30  # why\n        mode: \"a\"\n",
    ),
    (
        "a.toml",
        "[durable]\nlimit = 30@\nmodes = ['a', 'b']@\n",
        "# Notes.\n[ durable ]\n\n  limit=30 # why\n  modes = [\n \"a\",\n \"b\",\n ]\n",
    ),
    (
        "a.json",
        "{\n  \"durable\": {\n    \"limit\": 30,@\n    \"mode\": \"a\"@\n  }\n}\n",
        "{\"durable\":{\"limit\":30,\"mode\":\"a\"}}",
    ),
    ("a.ini", "[durable]\nlimit = 30@\nmode = a@\n", "\n[durable]\n\nlimit  =  30\r\nmode = a  \r\n"),
];

fn cite(path: &str, marked: &str) -> (String, LineRange, Fingerprint) {
    let cited: Vec<_> =
        marked.lines().zip(1..).filter(|(line, _)| line.ends_with('@')).map(|(_, number)| number).collect();
    let lines = LineRange::new(cited[0], cited[cited.len() - 1]);
    let text = marked.replace("@\n", "\n");
    let fingerprint = Outline::of(path, &text).fingerprint(lines, None).unwrap();
    (text, lines, fingerprint)
}

fn stands(path: &str, marked: &str, later: &str) -> bool {
    !Outline::of(path, later).find(&cite(path, marked).2).is_empty()
}

#[test]
fn layout_and_comments_never_count() {
    let mut random = fastrand::Rng::with_seed(1);
    for (path, marked, reformatted) in SAMPLES {
        assert!(stands(path, marked, reformatted), "{path}");
        let (text, _, fingerprint) = cite(path, marked);
        let comment = match path.rsplit('.').next() {
            Some("py" | "yaml" | "toml") => " # why",
            Some("ini") => "",
            _ => " // why",
        };
        for _ in 0..50 {
            let ends = ["\n", "\r\n", "  \n", "\n\n", &format!("{comment}\n")];
            let later: String =
                text.lines().flat_map(|line| [line, ends[random.usize(..ends.len())]]).collect();
            assert_eq!(Outline::of(path, &later).find(&fingerprint).len(), 1, "{later}");
        }
    }
}

#[test]
fn any_token_of_a_range_counts() {
    let mut random = fastrand::Rng::with_seed(2);
    for (path, marked, _) in SAMPLES {
        let (text, lines, fingerprint) = cite(path, marked);
        let is_cited =
            |at: usize| (lines.first..=lines.last).contains(&(text[..at].matches('\n').count() + 1));
        let tokens =
            regex::regex!(r"\w+|[-+*]|\|\|").find_iter(&text).filter(|token| is_cited(token.start()));
        for token in tokens {
            let is_word = token.as_str().starts_with(char::is_alphanumeric);
            let other = if is_word { format!("{}{}", token.as_str(), random.u8(..)) } else { "/".to_owned() };
            let longer = format!("{} + {}", token.as_str(), random.u8(..));
            for replacement in [&other, &longer, ""] {
                let later = format!("{}{replacement}{}", &text[..token.start()], &text[token.end()..]);
                assert_eq!(Outline::of(path, &later).find(&fingerprint), [], "{later}");
            }
        }
    }
}

#[test]
fn each_name_guard_and_key_around_a_range_counts() {
    for (path, marked, _) in SAMPLES {
        let (text, _, fingerprint) = cite(path, marked);
        let around: Vec<_> = ["Store", "save", "Save", "durable", "server", "Options"]
            .into_iter()
            .filter(|name| text.contains(name))
            .collect();
        assert!(!around.is_empty());
        for name in around {
            assert_eq!(
                Outline::of(path, &text.replace(name, "other")).find(&fingerprint),
                [],
                "{path} {name}"
            );
        }
    }
}

#[test]
fn a_comment_or_an_annotation_counts_where_the_quoted_words_lie() {
    let text = "def f(limit: int):\n    # It waits\n    # for 30 s.\n    wait()\n";
    let stands = |lines: [usize; 2], quote: &str, old: &str, new: &str| {
        let start = text.find(quote).unwrap();
        let fingerprint =
            Outline::of("a.py", text).fingerprint(lines.into(), Some(start..start + quote.len())).unwrap();
        !Outline::of("a.py", &text.replace(old, new)).find(&fingerprint).is_empty()
    };
    assert!(stands([1, 4], "wait()", "30", "60") && stands([1, 4], "wait()", "int", "str"));
    assert!(!stands([1, 4], "It waits", "30", "60") && !stands([2, 3], "It waits", "30", "60"));
    assert!(!stands([1, 1], "limit: int", "int", "str"));
    assert!(stands([2, 3], "It waits", "waits\n    # for", "waits for"));
}

#[test]
fn definitions_are_found_by_their_chains_and_locals_are_none() {
    for (path, text, chains) in [
        (
            "a.py",
            "T = 1\nclass A:\n    b: int = 2\n    @x\n    def c(self):\n        d = 1\n",
            "T:1-1 A:2-6 A::b:3-3 A::c:4-6",
        ),
        (
            "a.ts",
            "export const t = 1\ninterface A {\n  b?: number\n}\nfunction c() { let d }\n",
            "t:1-1 A:2-4 A::b:3-3 c:5-5",
        ),
        (
            "a.go",
            "package a\ntype A struct {\n\tB int\n}\nfunc (a *A) C() { var d int }\n",
            "A:2-4 A::B:3-3 A::C:5-5",
        ),
        (
            "a.rs",
            "#[derive(X)]\nenum A { B }\nimpl<T> C<T> {\n    fn d() { const E: u8 = 1; }\n}\n",
            "A:1-2 A::B:2-2 C:3-5 C::d:4-4",
        ),
        ("A.java", "class A {\n  @X\n  int b;\n  void c() { int d; }\n}\n", "A:1-5 A::b:2-3 A::c:4-4"),
        (
            "a.c",
            "#define T 1\nstruct A { int b; };\nchar *c(struct A *a) { int d; }\n",
            "T:1-1 A:2-2 A::b:2-2 c:3-3",
        ),
        ("a.yaml", "a:\n  b: 1\n", "a:1-2 a::b:2-2"),
        ("a.toml", "[a]\nb = 1\n", "a:1-2 a::b:2-2"),
    ] {
        let outline = Outline::of(path, text);
        let chain = |definition: &Definition| {
            [&definition.parents[..], std::slice::from_ref(&definition.name)].concat().join("::")
        };
        let found: Vec<_> = outline
            .definitions()
            .iter()
            .map(|definition| format!("{}:{}", chain(definition), definition.lines))
            .collect();
        assert_eq!(found.join(" "), chains);
        assert!(
            outline
                .definitions()
                .iter()
                .all(|definition| outline.symbol(&chain(definition)).contains(&definition))
        );
    }
}

#[test]
fn a_stored_fingerprint_is_the_same_in_every_release() {
    assert_eq!(cite("a.py", SAMPLES[0].1).2.to_string(), "16:4700a38751052ea");
}

#[test]
fn code_that_nests_without_end_is_read_as_text() {
    let text = format!("x = {}1{}\n", "[".repeat(100_000), "]".repeat(100_000));
    assert!(stands("a.py", &text.replace('\n', "@\n"), &text));
}

/// `FORMATTED` is a working tree in which a formatter has just run. Every tenth line starts a range of one
/// to seven lines, which survives if each of its copies does.
#[test]
#[ignore = "needs a repository and a formatter"]
fn ranges_survive_a_real_formatter() {
    let root = std::path::PathBuf::from(std::env::var_os("FORMATTED").unwrap());
    let git = |arguments: &[&str]| String::from_utf8(crate::git::git(&root, arguments).unwrap()).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut outcomes = Vec::new();
    for path in git(&["diff", "--name-only"]).lines() {
        let text = git(&["show", &format!("HEAD:{path}")]);
        let lines: Vec<_> = text.lines().collect();
        let before = Outline::of(path, &text);
        let after = Outline::of(path, &std::fs::read_to_string(root.join(path)).unwrap());
        for first in (1..lines.len()).step_by(10) {
            let range = LineRange::new(first, lines.len().min(first + random.usize(..7)));
            let Some(fingerprint) = before.fingerprint(range, None) else { continue };
            let copies = before.find(&fingerprint).len();
            assert!(copies > 0, "{path}:{range} is not found in its own file");
            outcomes.push(after.find(&fingerprint).len() >= copies);
            if outcomes.last() == Some(&false) {
                println!("lost {path}:{range}");
            }
        }
    }
    let survivors = outcomes.iter().filter(|survived| **survived).count();
    println!("{survivors} of {} ranges survive", outcomes.len());
    assert!(survivors * 100 >= outcomes.len() * 98);
}
