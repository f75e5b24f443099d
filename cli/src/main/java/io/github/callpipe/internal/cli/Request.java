package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.config.Settings;
import java.util.Set;

/**
 * A command line, understood.
 *
 * @param operand empty if there was none
 * @param switches those given that are no part of a job
 */
record Request(Action command, String operand, Settings settings, Set<String> switches) {}
