package io.github.callpipe.internal.progress.keys;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.value.Spelling;
import java.util.List;
import java.util.Map;

/**
 * The input's fields, as the job's steps take them.
 *
 * @param parameterTypes the type of the parameter that a field is given to, for those that are given to one
 */
public record PlannedInput(List<Field> fields, Map<Field, Type> parameterTypes, Spelling spelling) {}
