(command_name (word) @call)
(function_definition name: (word) @name)
((command name: (command_name) @_callee) @import (#any-of? @_callee "source" "."))
