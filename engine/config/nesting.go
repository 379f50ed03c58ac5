package config

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Nesting is counted in fiftieths of a level. The parser recurses for brackets, conditions,
// signs and template directives; a chain of other operators makes a deep tree more cheaply.
const level = 50

// checkNesting refuses text that would overflow the stack of hcl's parser or evaluator, which have no limit of their own.
func checkNesting(text []byte, name string, start hcl.Pos) hcl.Diagnostics {
	openers := 0
	for _, c := range text {
		switch c {
		case '(', '[', '{', '?', '!', '-', '*', '%':
			openers++
		}
	}
	if openers < MaxDepth/2 && len(text) < MaxDepth*level/2 {
		return nil
	}
	// A longer and longer start is tried, so that a huge run of brackets is refused quickly.
	for size := 64 << 10; ; size *= 8 {
		tokens, _ := hclsyntax.LexConfig(text[:min(size, len(text))], name, start)
		if at := tooDeep(tokens, size < len(text)); at != nil {
			return hcl.Diagnostics{{
				Severity: hcl.DiagError, Subject: at,
				Summary: fmt.Sprintf("this nests deeper than the limit of %d", MaxDepth),
				Detail:  "Break it up with locals.",
			}}
		}
		if size >= len(text) {
			return nil
		}
	}
}

func tooDeep(tokens hclsyntax.Tokens, truncated bool) *hcl.Range {
	type frame struct {
		closer hclsyntax.TokenType
		// base is the depth inside the bracket; a comma, or in braces a line end, returns to it.
		base  int
		lines bool
		// outer is the depth to return to when the bracket closes.
		outer int
	}
	stack, depth := []frame{{lines: true}}, 0
	open := func(closer hclsyntax.TokenType, weight int, lines bool) {
		stack = append(stack, frame{closer, depth + weight, lines, depth})
		depth += weight
	}
	for i, token := range tokens[:max(0, len(tokens)-1)] {
		top, next := stack[len(stack)-1], tokens[i+1]
		switch token.Type {
		case top.closer:
			stack, depth = stack[:len(stack)-1], top.outer
		case hclsyntax.TokenOBrace:
			word := i + 1
			for tokens[word].Type == hclsyntax.TokenNewline || tokens[word].Type == hclsyntax.TokenComment {
				word++
			}
			open(hclsyntax.TokenCBrace, level, string(tokens[word].Bytes) != "for")
		case hclsyntax.TokenOBrack:
			if depth++; next.Type == hclsyntax.TokenStar { // What follows a splat is nested in it.
				depth += level - 1
			}
			open(hclsyntax.TokenCBrack, level-1, false)
		case hclsyntax.TokenOParen:
			open(hclsyntax.TokenCParen, level, false)
		case hclsyntax.TokenOQuote:
			open(hclsyntax.TokenCQuote, 0, false)
		case hclsyntax.TokenOHeredoc:
			open(hclsyntax.TokenCHeredoc, 0, false)
		case hclsyntax.TokenTemplateInterp:
			open(hclsyntax.TokenTemplateSeqEnd, level, false)
		case hclsyntax.TokenTemplateControl:
			if bytes.HasPrefix(next.Bytes, []byte("end")) {
				depth = max(top.base, depth-level)
			} else if string(next.Bytes) != "else" {
				depth += level
			}
			open(hclsyntax.TokenTemplateSeqEnd, 0, false)
		case hclsyntax.TokenComma:
			depth = top.base
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if top.lines && bytes.HasSuffix(token.Bytes, []byte("\n")) {
				depth = top.base
			}
		case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenStar:
			depth += level
		case hclsyntax.TokenSlash:
			if truncated && next.Type == hclsyntax.TokenStar {
				return nil // A comment whose end was cut off.
			}
			depth++
		case hclsyntax.TokenPlus, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenDot:
			depth++
		}
		if depth >= (MaxDepth+1)*level {
			return &token.Range
		}
	}
	return nil
}
