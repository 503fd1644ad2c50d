(variable_expr (identifier) @name)
(get_attr (identifier) @name)
((block . (identifier) @_kind (string_lit (template_literal) @name) . (block_start))
  (#any-of? @_kind "variable" "module" "output" "resource" "data"))
((block . (identifier) @_kind (body (attribute . (identifier) @name))) (#eq? @_kind "locals"))
; The arguments of a module are its variables.
((block . (identifier) @_kind (body (attribute . (identifier) @field))) (#eq? @_kind "module"))
