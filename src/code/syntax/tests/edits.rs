//! Edits that cost a range its evidence, and edits beside it that do not.

use super::stands;

#[test]
fn the_same_text_with_another_effect_is_not_the_range() {
    assert_lost(&[
        ("a.py", "T = 30@\n", "T = 30 * 60\n"),
        ("a.py", "T = 30@\n", "T = (30\n  * 60)\n"),
        ("a.py", "def f():\n    sync()@\n", "def f():\n    not sync()\n"),
        ("a.py", "def f():\n    sync()@\n", "def f():\n    if D:\n        sync()\n"),
        ("a.py", "def f():\n    sync()@\n", "def f():\n    '''\n    sync()\n    '''\n"),
        ("a.py", "if D:\n    a()\n    sync()@\n", "if D:\n    a()\nsync()\n"),
        ("a.py", "if D:@\n    a()@\n    sync()@\n", "if D:\n    a()\nsync()\n"),
        ("a.py", "if D:\n    sync()@\nelse:\n    a()\n", "if D:\n    a()\nelse:\n    sync()\n"),
        (
            "a.py",
            "if A:\n    a()\nelse:\n    sync()@\n",
            "if A:\n    a()\nelif B:\n    b()\nelse:\n    sync()\n",
        ),
        ("a.py", "x = (a + b) * c@\n", "x = a + b * c\n"),
        ("a.py", "x = (a,)@\n", "x = (a)\n"),
        ("a.py", "x = 'a b'@\n", "x = 'a  b'\n"),
        ("a.py", "x = '{a}'@\n", "x = f'{a}'\n"),
        (
            "a.py",
            "option(\n  '--wait',\n  default=30,@\n)\noption('--tries')\n",
            "option('--wait')\noption(\n  '--tries',\n  default=30,\n)\n",
        ),
    ]);
}

#[test]
fn the_same_text_between_other_braces_or_under_another_key_is_not_the_range() {
    assert_lost(&[
        ("a.js", "function f() {\n  sync();@\n}\n", "function f() {\n  /*\n  sync();\n  */\n}\n"),
        ("a.js", "function f() {\n  sync();@\n}\n", "function f() {\n  if (d)\n  sync();\n}\n"),
        (
            "a.js",
            "function f() {\n  sync();@\n}\n",
            "function f() {\n  return\n  x\n  later(() => {\n  sync();\n  });\n}\n",
        ),
        ("a.js", "function f() {\n  sync();@\n}\n", "function f() {\n  const g = `\n  sync();\n  `;\n}\n"),
        (
            "a.js",
            "switch (a) {\ncase 1:\n  sync();@\ncase 2:\n  b();\n}\n",
            "switch (a) {\ncase 1:\n  b();\ncase 2:\n  sync();\n}\n",
        ),
        (
            "a.go",
            "package a\nfunc f() {\n\tif d {\n\t\tsync()@\n\t} else {\n\t\ta()\n\t}\n}\n",
            "package a\nfunc f() {\n\tif d {\n\t\ta()\n\t} else {\n\t\tsync()\n\t}\n}\n",
        ),
        (
            "a.go",
            "package a\nfunc f() {\n\tswitch a {\n\tcase 1:\n\t\tsync()@\n\t}\n}\n",
            "package a\nfunc f() {\n\tswitch b {\n\tcase 1:\n\t\tsync()\n\t}\n}\n",
        ),
        ("a.c", "void f() {@\n  sync();@\n}@\n", "#if 0\nvoid f() {\n  sync();\n}\n#endif\n"),
        (
            "a.c",
            "#if A\nint a = 1;@\n#else\nint a = 2;\n#endif\n",
            "#if A\nint a = 2;\n#else\nint a = 1;\n#endif\n",
        ),
        ("a.rs", "fn f() {\n    sync();@\n}\n", "fn f() {\n    #[cfg(test)]\n    sync();\n}\n"),
        ("a.rs", "fn f() {\n    sync();@\n}\n", "#[cfg(test)]\nfn f() {\n    sync();\n}\n"),
        ("a.rs", "fn f() {\n    let a = vec![0; 3];@\n}\n", "fn f() {\n    let a = vec![0, 3];\n}\n"),
        (
            "a.yaml",
            "a:\n  tls:\n    port: 1\n    verify: true@\n",
            "a:\n  tls:\n    port: 1\n  verify: true\n",
        ),
        (
            "a.yaml",
            "- name: a\n  port: 1@\n- name: b\n  port: 2\n",
            "- name: a\n  port: 2\n- name: b\n  port: 1\n",
        ),
        ("a.yaml", "tls: true@\n", "tls: 'true'\n"),
        (
            "a.toml",
            "[[bin]]\nname = 'a'\nport = 1@\n[[bin]]\nname = 'b'\nport = 2\n",
            "[[bin]]\nname = 'a'\nport = 2\n[[bin]]\nname = 'b'\nport = 1\n",
        ),
        (
            "a.json",
            "[{\"name\": \"a\",\n\"port\": 1@\n}, {\"name\": \"b\", \"port\": 2}]",
            "[{\"name\": \"a\", \"port\": 2}, {\"name\": \"b\", \"port\": 1}]",
        ),
        ("a.sh", "if a; then\n  sync@\nfi\n", "if b; then\n  sync\nfi\n"),
        ("a.sh", "sync@\n", "# sync\n"),
    ]);
}

#[track_caller]
fn assert_lost(cases: &[(&str, &str, &str)]) {
    for (path, marked, later) in cases {
        assert!(stands(path, marked, &marked.replace("@\n", "\n")), "{marked}");
        assert!(!stands(path, marked, later), "{later}");
    }
}

#[test]
fn what_leads_up_to_a_bracket_is_a_part_of_the_place() {
    assert_lost(&[
        (
            "a.py",
            "A = [\n  1,\n]\nA += [\n  'sync',@\n]\nB += [\n 2,\n]\n",
            "A = [\n  1,\n]\nA += [\n  2,\n]\nB += [\n 'sync',\n]\n",
        ),
        ("a.py", "allow.add(\n  sync,@\n)\n", "deny.add(\n  sync,\n)\n"),
        (
            "a.js",
            "function f() {\n  run(() => {\n  sync();@\n  });\n}\n",
            "function f() {\n  D && run(() => {\n  sync();\n  });\n}\n",
        ),
        (
            "a.js",
            "function f() {\n  sync();@\n}\n",
            "function f() {\n  return function () {\n  sync();\n  };\n}\n",
        ),
        (
            "a.js",
            "const o = {\n  ...(a && {\n    sync: 1,@\n  }),\n};\n",
            "const o = {\n  ...(b && {\n    sync: 1,\n  }),\n};\n",
        ),
        (
            "a.ts",
            "declare module 'a' {\n  const sync: 1;@\n}\n",
            "declare module 'b' {\n  const sync: 1;\n}\n",
        ),
        (
            "a.go",
            "package a\nfunc f() {\n\tsync()@\n}\n",
            "package a\nfunc f() {\n\treturn func() {\n\tsync()\n\t}\n}\n",
        ),
        (
            "a.rs",
            "fn f() {\n    a! {\n    sync();@\n    }\n}\n",
            "fn f() {\n    b! {\n    sync();\n    }\n}\n",
        ),
        (
            "a.rs",
            "fn f() {\n  select! {\n    a = x => {\n      sync();@\n    }\n    b = y => {\n      z();\n    }\n  }\n}\n",
            "fn f() {\n  select! {\n    a = x => {\n      z();\n    }\n    b = y => {\n      sync();\n    }\n  }\n}\n",
        ),
        ("a.rs", "fn f() {\n    sync();@\n}\n", "fn f() {\n    async {\n    sync();\n    };\n}\n"),
        ("a.rs", "fn f() {\n  a.x = g(\n    sync,@\n  );\n}\n", "fn f() {\n  a.y = g(\n    sync,\n  );\n}\n"),
    ]);
}

#[test]
fn a_guard_counts_after_the_code_and_at_the_top_of_the_file() {
    assert_lost(&[
        ("a.py", "x = (\n  [\n    sync(),@\n  ]\n)\n", "x = (\n  [\n    sync(),\n  ] if D else []\n)\n"),
        (
            "a.py",
            "def f():\n    return [\n        sync(x)@\n        for x in y\n    ]\n",
            "def f():\n    return [\n        sync(x)\n        for x in y\n        if D\n    ]\n",
        ),
        ("a.js", "do {\n  sync();@\n} while (a);\n", "do {\n  sync();\n} while (false);\n"),
        (
            "a.go",
            "package a\nfunc f() {\n\tsync()@\n}\n",
            "//go:build ignore\n\npackage a\nfunc f() {\n\tsync()\n}\n",
        ),
        ("a.rs", "fn f() {\n    sync();@\n}\n", "#![cfg(test)]\nfn f() {\n    sync();\n}\n"),
        ("a.yaml", "run: |\n  if a; then\n    sync@\n  fi\n", "run: |\n  if b; then\n    sync\n  fi\n"),
    ]);
}

#[test]
fn an_attribute_belongs_to_its_definition() {
    assert_lost(&[
        (
            "a.py",
            "@auth(sync)@\ndef a():\n    pass\ndef b():\n    pass\n",
            "def a():\n    pass\n@auth(sync)\ndef b():\n    pass\n",
        ),
        (
            "a.ts",
            "class A {\n  @Auth(sync)@\n  a() {}\n  b() {}\n}\n",
            "class A {\n  a() {}\n  @Auth(sync)\n  b() {}\n}\n",
        ),
        (
            "a.rs",
            "struct A {\n    #[arg(sync = 1)]@\n    a: u8,\n    b: u8,\n}\n",
            "struct A {\n    a: u8,\n    #[arg(sync = 1)]\n    b: u8,\n}\n",
        ),
        (
            "A.java",
            "class A {\n @Option(\n  sync = 1@\n )\n int a;\n int b;\n}\n",
            "class A {\n int a;\n @Option(\n  sync = 1\n )\n int b;\n}\n",
        ),
    ]);
}

#[test]
fn records_in_a_list_are_told_apart() {
    assert_lost(&[
        (
            "a.go",
            "package a\nvar x = []T{\n\t{\n\t\tName: \"a\",\n\t\tsync: 1,@\n\t},\n\t{\n\t\tName: \"b\",\n\t\tsync: 2,\n\t},\n}\n",
            "package a\nvar x = []T{\n\t{\n\t\tName: \"a\",\n\t\tsync: 2,\n\t},\n\t{\n\t\tName: \"b\",\n\t\tsync: 1,\n\t},\n}\n",
        ),
        (
            "a.go",
            "package a\nvar x = []F{\n\t&T{\n\t\tName: \"a\",\n\t\tsync: 1,@\n\t},\n\t&T{\n\t\tName: \"b\",\n\t\tsync: 2,\n\t},\n}\n",
            "package a\nvar x = []F{\n\t&T{\n\t\tName: \"a\",\n\t\tsync: 2,\n\t},\n\t&T{\n\t\tName: \"b\",\n\t\tsync: 1,\n\t},\n}\n",
        ),
        (
            "a.rs",
            "const X: [T; 2] = [\n  T {\n    name: \"a\",\n    sync: 1,@\n  },\n  T {\n    name: \"b\",\n    sync: 2,\n  },\n];\n",
            "const X: [T; 2] = [\n  T {\n    name: \"a\",\n    sync: 2,\n  },\n  T {\n    name: \"b\",\n    sync: 1,\n  },\n];\n",
        ),
        (
            "a.c",
            "struct o x[] = {\n {\n  \"a\",\n  sync,@\n },\n {\n  \"b\",\n  0,\n },\n};\n",
            "struct o x[] = {\n {\n  \"a\",\n  0,\n },\n {\n  \"b\",\n  sync,\n },\n};\n",
        ),
    ]);
}

#[test]
fn namesakes_are_told_apart() {
    assert_lost(&[
        ("a.py", "def f():\n    sync()@\n", "def f():\n    sync()\ndef f():\n    pass\n"),
        (
            "a.js",
            "class A {\n get x() {\n  sync();@\n }\n set x(v) {\n  b();\n }\n}\n",
            "class A {\n get x() {\n  b();\n }\n set x(v) {\n  sync();\n }\n}\n",
        ),
        (
            "A.java",
            "class A {\n void f(int a) {\n  sync();@\n }\n void f(String a) {\n  b();\n }\n}\n",
            "class A {\n void f(int a) {\n  b();\n }\n void f(String a) {\n  sync();\n }\n}\n",
        ),
        (
            "a.yaml",
            "kind: A\nspec:\n  sync: 1@\n---\nkind: B\nspec:\n  sync: 2\n",
            "kind: A\nspec:\n  sync: 2\n---\nkind: B\nspec:\n  sync: 1\n",
        ),
        ("b.yaml", "kind: A\nsync: 1@\n---\nkind: B\nsync: 1\n", "kind: B\nsync: 1\n"),
        (
            "a.toml",
            "[[s]]\nname='a'\n[s.t]\nsync = 1@\n[[s]]\nname='b'\n[s.t]\nsync = 2\n",
            "[[s]]\nname='a'\n[s.t]\nsync = 2\n[[s]]\nname='b'\n[s.t]\nsync = 1\n",
        ),
    ]);
}

#[test]
fn indentation_places_what_the_grammar_cannot() {
    assert_lost(&[
        (
            "a.py",
            "<<<<<<< a\ndef f(:\n    if A\n        sync()@\n",
            "<<<<<<< a\ndef f(:\n    if B\n        sync()\n",
        ),
        (
            "a.c",
            "void f() {\n  list_for_each(a, b) {\n    sync();@\n  }\n}\n",
            "void f() {\n  list_for_each(a, c) {\n    sync();\n  }\n}\n",
        ),
        (
            "b.yaml",
            "a: {{ .x }}\n{{- if .A }}\nb:\n  sync: 1@\nc:\n  d: 2\n{{- end }}\n",
            "a: {{ .x }}\n{{- if .A }}\nb:\n  d: 2\nc:\n  sync: 1\n{{- end }}\n",
        ),
    ]);
}

#[test]
fn each_character_of_a_literal_counts() {
    assert_lost(&[
        ("a.py", "sync = r'a\\'b'@\n", "sync = r\"a'b\"\n"),
        ("a.js", "const sync = [a,,b];@\n", "const sync = [a,b];\n"),
        ("a.js", "const sync = /a b/;@\n", "const sync = /a  b/;\n"),
        ("a.yaml", "sync: 'a\\nb'@\n", "sync: \"a\\nb\"\n"),
    ]);
}

#[test]
fn a_file_with_no_grammar_has_heads_comments_and_continued_lines() {
    assert_lost(&[
        (
            "a.cpp",
            "void f()\n{\n  sync();@\n}\nvoid g()\n{\n  b();\n}\n",
            "void f()\n{\n  b();\n}\nvoid g()\n{\n  sync();\n}\n",
        ),
        ("a.cpp", "void f() {\n  sync();@\n}\n", "void f() {\n  /*\n  sync();\n  */\n}\n"),
        ("a.cpp", "void f() {\n  sync();@\n}\n", "#if 0\nvoid f() {\n  sync();\n}\n#endif\n"),
        ("a.cs", "void f(\n  int a\n) {\n  sync();@\n}\n", "void g(\n  int a\n) {\n  sync();\n}\n"),
        ("a.sh", "if a; then\n  b\nelse\n  sync@\nfi\n", "if z; then\n  b\nelse\n  sync\nfi\n"),
        ("a.sh", "sync -a@\n", "echo \\\nsync -a\n"),
        ("a.sh", "sync -a \\@\n  -b\n", "sync -a \\\n  -c\n"),
        ("a.rb", "sync = 30@\n", "=begin\nsync = 30\n=end\n"),
        ("a.xml", "<a>\n  <sync>1</sync>@\n</a>\n", "<a>\n  <!--\n  <sync>1</sync>\n  -->\n</a>\n"),
        ("a.ini", "[a] ; x\nsync = 1@\n[b] ; y\n", "[a] ; x\n[b] ; y\nsync = 1\n"),
        ("a.kt", "val sync = 30@\n", "val sync = 30\n  .times(60)\n"),
    ]);
}

#[test]
fn a_change_beside_a_range_leaves_it_standing() {
    for (path, marked, later) in [
        ("a.py", "def f(a):\n    sync()@\n", "def f(a, b=2):\n    first()\n    sync()\n    last()\n"),
        ("a.py", "if D:@\n    sync()@\n", "if D:\n    sync()\n    last()\nelse:\n    pass\n"),
        (
            "a.py",
            "def f(\n    limit=30,@\n):\n    pass\n",
            "def f(first, limit: int = 30, last=1):\n    pass\n",
        ),
        (
            "a.py",
            "if A:\n    a()\nelif B:\n    b()\nelse:\n    sync()@\n",
            "if A:\n    c()\nelif B:\n    d()\nelse:\n    sync()\n",
        ),
        ("a.py", "D = {\n    'b': 2@\n}\n", "D = {\n    'a': 1,\n    'b': 2,\n    'c': 3,\n}\n"),
        (
            "a.js",
            "switch (a) {\ncase 1:\n  b();\n  sync();@\n}\n",
            "switch (a) {\ncase 0:\n  z();\ncase 1:\n  c();\n  sync();\n}\n",
        ),
        (
            "a.go",
            "package a\nconst (\n\tA = 1\n\tB = 2@\n)\n",
            "package a\nconst (\n\tZ = 0\n\tB = 2\n\tC = 3\n)\n",
        ),
        (
            "a.rs",
            "struct A {\n    b: u8,@\n}\n",
            "#[derive(Debug)]\nstruct A {\n    a: u8,\n    b: u8,\n    c: u8,\n}\n",
        ),
        ("a.js", "const {\n  a,@\n  b\n} = c()\n", "const { a, b, } = c();\n"),
        ("a.go", "// One.@\n@\n// Two.@\npackage a\n", "// One.\n\n\n// Two.\n\npackage a\n"),
        ("a.ts", "type A<B, C> = B | C@\n", "type A<\n  B,\n  C,\n> = B | C;\n"),
        ("a.py", "MASK = 0XFF@\n", "MASK = 0xff\n"),
        ("a.rs", "fn f() {\n    sync();@\n}\n", "pub fn f(a: u8) -> u8 {\n    sync();\n    a\n}\n"),
        ("a.js", "a.b(1).c(\n  sync,@\n);\n", "a.z().b(2).c(sync);\n"),
        ("a.cpp", "void f()\n{\n  sync();@\n}\n", "/*\n * Notes.\n */\nvoid f()\n{\n  a();\n  sync();\n}\n"),
        ("a.zig", "a = .{\n  .b = 1,@\n};\n", "a = .{\n  .b = 1,\n  .c = 2,\n};\n"),
        ("a.toml", "[a]\nx = 1\ny = 2@\n", "[a]\nx = 5\ny = 2\nz = 3\n"),
        ("a.yaml", "a:\n  x: 1\n  y: 2@\n", "a:\n  x: 5\n  y: 2\n  z: 3\n"),
        ("a.json", "{\n\"x\": 1,\n\"y\": 2@\n}", "{\n\"x\": 5,\n\"y\": 2,\n\"z\": 3\n}"),
    ] {
        assert!(stands(path, marked, later), "{later}");
    }
}
