package io.github.callpipe.internal.jobfile.template;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.message.MessageText;

/** The cause of a refusal that another machine's environment may not have, such as a variable that is not set. */
public final class MissingFromEnvironment extends Exception {
    private static final long serialVersionUID = 1L;

    public static CallpipeException refusal(String message) {
        return new CallpipeException(
                CallpipeException.Code.INVALID_JOB, MessageText.of(message), new MissingFromEnvironment());
    }
}
