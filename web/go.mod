// This file keeps Go tools out of node_modules, and this folder out of the module.
module github.com/mcpform/mcpform/web

go 1.26.0
