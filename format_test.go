package fca

var awkwardNames = []string{`a "b"`, "x|y", "a<b&c", "{c}", "C#", `back\slash`, "=1+1", "'=1", "-", "a,b", "a;b", "a\tb", "X", "0", "é 日本", "#c", "'q"}
