/** Types and values. A value is null or one of: String, Boolean, Long, BigDecimal, Float, Double, byte[], LocalDate,
 * LocalTime, OffsetTime, LocalDateTime, OffsetDateTime, Json, or a List or Map of values. What none of these can say,
 * such as the date {@code infinity}, is the server's text. */
@NullMarked
package io.github.callpipe.internal.value;

import org.jspecify.annotations.NullMarked;
