((call target: (identifier) @_keyword (arguments . (alias) @name) (do_block) @body) @class
  (#any-of? @_keyword "defmodule" "defprotocol"))
((call
  target: (identifier) @_keyword
  (arguments
    . [(identifier) @name
       (call target: (identifier) @name)
       (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (do_block)? @body) @function
  (#any-of? @_keyword "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate"))
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @prefix
  (#any-of? @_attribute "doc" "spec" "impl"))
