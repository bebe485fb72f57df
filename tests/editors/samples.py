"""Sample files, in the formats that users and agents write."""

JSON = [
    "{}",
    "{ }",
    "{\n}",
    "{\n\n}\n",
    '{"a":1}',
    '{ "a": 1, "p": { }, "l": [ ] }',
    '{/*c*/"theme":"x",}',
    "{ /* only */ }",
    "{ // only\n}",
    '// top\n{\n\t"a": [1, 2,], // why\n\t"p": {},\n\t"l": [\n\t],\n}\n// end',
    '{\n    "n": 12345678901234567890,\n    "f": 1.0,\n    "s": "\\u00e9//" // last  \n\n}\n',
    '{ "a": 1\n, "p": {"x": [{"name": "m"}, {}]} /* c */\n, "b": 2  \n}',
    '{\r\n  "p": {\n    "q": {\r\n      // empty\n    }\r\n  },\n  "l": ["WebFetch"]\r\n}\n',
    '{\n  "a": [\n    1 /* c */] /* d */ }',
    "// only a comment",
    "/* a */\n",
]
TOML = [
    "[features]\na=true",
    "# title\n\n# about a\n[a]\nx = 1 # why\n\n# trailing\n",
    "# about a\n[a]\n[b]\n",
    "# only a comment",
    "[a]\n\n\n\n[b]\nx = 1",
    "[a]\n# --\nx = 1\n# --\n",
    "k = 1\n[mcp_servers.mine]\n# why\ncommand='m'\nextra=1\n[other]\n[mcp_servers.mine.env]\nA='b'\n",
    "p.x = 1\nq = 2\np.y.z = 3\n[p.y.t]\nu = 1\n",
    'p = {}\nq = { a.b = 1, c = 2, a.d = [ ] }\nl = [\n  "a", # why\n]\nm = {\n  a = 1,\n}\n',
    "[[s]]\nname = 'a'\n[s.env]\nx = 1\n[t]\n[[s]]\nname = 'b'\n[[s.in]]\n",
    '\n  [ "a b" . c ]\r\n  x = """\n[no]\n"""\n\n\n["a b"]\nn = nan\nd = 1979-05-27 07:32:00\r\n',
    "[mcp_servers]\ndeepseek.url = 'u' # c\nb = 1\n\ndeepseek.x = 2\n[mcp_servers.deepseek.env]\nA = 1\n",
]
YAML = [
    "# only a comment",
    "---\n",
    "---",
    "%YAML 1.2\n---\n# c\n...\n",
    "{}",
    "--- {a: 1, l: [x, y,], p: { }} # c\n",
    "name: é😀 # why\nmcpServers:\n  - name: mine\n    args:\n      - a\n\n  # second\n  - name: b\n# end\n",
    "p:\nq: ~\nl: []  # none\nm: { }\nn: # empty\n",
    "mcpServers:\n- name: a\n  env:\n      A: b\n-   name: c\n- - 1\n  - 2\n-\n  k: v\n",
    '  a: |+\n    text\n\n  p:\r\n    q: >-\n      folded\n  "l": [\n    1, # one\n    {a: 2}\n  ]\n...\n',
    "a: &unused\n  k: !!str 1\nb: plain\n  more\nc:\n  [1]\nd: 'q'\n",
]
BLANK_TEXTS = [None, "", " ", "\n", "\r\n\r\n", "\ufeff"]
SAMPLES_BY_SYNTAX = {"json": JSON, "toml": TOML, "yaml": YAML}
PLAIN_TEXTS = ["# Notes", "# Notes\n", "a\n\n", "\ufeffa\r\nb", "a\r\nb\nc\r", "a\n  ", "a\u2028b\x0c\n"]
