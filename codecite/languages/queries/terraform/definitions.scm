; Each is named as expressions refer to it: var.region, local.tags, aws_vpc.main, data.aws_ami.base.
((block . (identifier) @_kind @owner.var . (string_lit (template_literal) @name)) @variable
  (#eq? @_kind "variable"))
((block . (identifier) @owner . (string_lit (template_literal) @name)) @variable
  (#any-of? @owner "module" "output"))
((block . (identifier) @_kind . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name)) @type
  (#eq? @_kind "resource"))
((block . (identifier) @_kind @owner.data . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name)) @type
  (#eq? @_kind "data"))
((block . (identifier) @_kind @owner.local (body (attribute . (identifier) @name) @variable))
  (#eq? @_kind "locals"))
