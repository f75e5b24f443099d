package io.github.callpipe.internal.journal.keys;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import java.util.List;
import java.util.Map;

/**
 * The input's fields as the job's steps use them.
 *
 * @param parameterTypes the type of the parameter that each field is bound to, for the fields that are bound
 */
public record PlannedInput(List<Field> fields, Map<Field, Type> parameterTypes, InputValueFormat spelling) {}
