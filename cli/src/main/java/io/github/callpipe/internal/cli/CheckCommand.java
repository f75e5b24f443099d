package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.config.Findings;
import io.github.callpipe.internal.config.JobCheck;
import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Implements the {@code check} command. */
final class CheckCommand {
    private CheckCommand() {}

    static int run(Request request, Terminal terminal) {
        JobCheck check = new JobCheck(
                JobText.ofFile(request.operand(), request.settings(), terminal), terminal, request.has("--grant"));
        List<Findings.Finding> findings = check.findings();
        if (request.has("--json")) {
            Map<String, Object> answer = new LinkedHashMap<>();
            answer.put("valid", findings.isEmpty());
            answer.put("problems", findings.stream().map(CheckCommand::object).toList());
            answer.put("dependencies", check.dependencies());
            terminal.print(("jsonl".equals(request.settings().text(Key.FORMAT))
                            ? JsonText.of(answer)
                            : JsonText.pretty(answer))
                    + "\n");
        }
        findings.forEach(finding -> terminal.say(Event.ERROR, finding.toString(), Map.of()));
        terminal.say(request.operand() + " has "
                + (findings.isEmpty() ? "no problems" : Words.count(findings.size(), "problem")) + ".");
        return findings.isEmpty() ? Main.DONE : Main.REFUSED;
    }

    private static Map<String, @Nullable Object> object(Findings.Finding finding) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        object.put("file", String.valueOf(finding.file()));
        object.put("line", finding.line() == 0 ? null : (Object) (long) finding.line());
        object.put("message", finding.message());
        return object;
    }
}
