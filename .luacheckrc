std = "lua54"
max_line_length = false -- StyLua settles layout
exclude_files = { "build*/**" }
files["tests"] = { std = "+busted" }
files["lua/meta"] = { unused_args = false, unused = false }
