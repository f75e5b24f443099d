package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.jobfile.JobCheck;
import io.github.callpipe.internal.jobfile.JobProblems;
import io.github.callpipe.internal.jobfile.JobText;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Implements the {@code check} command. */
final class CheckCommand {
    private CheckCommand() {}

    static int run(ParsedCommand request, Terminal terminal) {
        JobCheck check = new JobCheck(
                JobText.ofFile(request.operand(), request.settings(), terminal), terminal, request.hasFlag("--grant"));
        List<JobProblems.JobProblem> findings = check.findings();
        if (request.hasFlag("--json")) {
            Map<String, Object> answer = new LinkedHashMap<>();
            answer.put("valid", findings.isEmpty());
            answer.put(
                    "problems",
                    findings.stream().map(CheckCommand::toJsonObject).toList());
            answer.put("dependencies", check.dependencies());
            terminal.print(("jsonl".equals(request.settings().text(JobKey.FORMAT))
                            ? JsonText.of(answer)
                            : JsonText.pretty(answer))
                    + "\n");
        }
        findings.forEach(jobProblem -> terminal.log(LogEvent.ERROR, jobProblem.toString(), Map.of()));
        terminal.log(request.operand() + " has "
                + (findings.isEmpty() ? "no problems" : Words.count(findings.size(), "problem")) + ".");
        return findings.isEmpty() ? Main.DONE : Main.REFUSED;
    }

    private static Map<String, @Nullable Object> toJsonObject(JobProblems.JobProblem jobProblem) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        object.put("file", String.valueOf(jobProblem.file()));
        object.put("line", jobProblem.line() == 0 ? null : (Object) (long) jobProblem.line());
        object.put("message", jobProblem.message());
        return object;
    }
}
