package report

import (
	"net/url"
	"slices"
	"strings"
)

type object = map[string]any

// SARIF returns a SARIF 2.1.0 log, to be written as JSON. Code scanning refuses a result
// that has no location, so an error of the run as a whole is a notification.
func (r *Report) SARIF(version string) any {
	described := make([]object, len(rules))
	for i, rule := range rules {
		described[i] = object{
			"id": rule.id, "shortDescription": object{"text": rule.title}, "fullDescription": object{"text": rule.help},
			"help": object{"text": rule.help}, "defaultConfiguration": object{"level": Rule(i).level()},
		}
	}
	results, notifications := []object{}, []object{}
	for _, f := range r.Findings {
		result := object{"level": f.Rule.level(), "message": object{"text": plainText(f.Text)}}
		if f.File == "" {
			notifications = append(notifications, result)
			continue
		}
		result["ruleId"], result["ruleIndex"] = rules[f.Rule].id, f.Rule
		result["locations"] = []object{{"physicalLocation": object{
			"artifactLocation": object{"uri": uri(f.File), "uriBaseId": "%SRCROOT%"},
			"region":           object{"startLine": max(1, f.Line), "startColumn": max(1, f.Column)},
		}}}
		results = append(results, result)
	}
	finished := !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule == Error })
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "mcpform", "version": version, "rules": described}},
			"invocations": []object{{"executionSuccessful": finished, "toolExecutionNotifications": notifications}},
			"columnKind":  "unicodeCodePoints", "results": results,
		}},
	}
}

// uri writes a path as a relative reference, in which a colon would end a scheme.
func uri(path string) string {
	return strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
}

// plainText keeps a message from being read as placeholders, which are in braces, or as a link.
func plainText(text string) string {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
}
