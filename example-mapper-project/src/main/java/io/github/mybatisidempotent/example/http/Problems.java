package io.github.mybatisidempotent.example.http;

import com.fasterxml.jackson.databind.JsonMappingException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.StaleVersionException;
import java.util.stream.Collectors;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;

/**
 * Turns every failure into a problem detail (RFC 9457). The messages of database and plugin
 * exceptions are for developers and can name SQL, so none of them reaches a client.
 */
@RestControllerAdvice
class Problems extends ResponseEntityExceptionHandler {
  /** Gets here when the row was deleted after it was read, or when the retries ran out. */
  @ExceptionHandler
  ProblemDetail stale(StaleVersionException e) {
    return e.reason() == StaleVersionException.Reason.GONE
        ? ProblemDetail.forStatusAndDetail(HttpStatus.NOT_FOUND, "It has been deleted.")
        : ProblemDetail.forStatusAndDetail(
            HttpStatus.CONFLICT, "Too many edits at once. Send the request again.");
  }

  @ExceptionHandler(KeyReusedException.class)
  ProblemDetail keyReused() {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.UNPROCESSABLE_ENTITY,
        "This Idempotency-Key was used for a different request. Use a new key.");
  }

  @ExceptionHandler
  ProblemDetail unexpected(Exception e) {
    logger.error("A request failed", e);
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.INTERNAL_SERVER_ERROR,
        "The request failed. It is safe to send it again unchanged.");
  }

  @Override
  protected ResponseEntity<Object> handleMethodArgumentNotValid(
      MethodArgumentNotValidException e,
      HttpHeaders headers,
      HttpStatusCode status,
      WebRequest request) {
    return badRequest(
        e.getFieldErrors().stream()
            .map(error -> error.getField() + " " + error.getDefaultMessage() + ".")
            .sorted()
            .collect(Collectors.joining(" ")));
  }

  @Override
  protected ResponseEntity<Object> handleHttpMessageNotReadable(
      HttpMessageNotReadableException e,
      HttpHeaders headers,
      HttpStatusCode status,
      WebRequest request) {
    return badRequest(
        e.getCause() instanceof JsonMappingException json && !json.getPath().isEmpty()
            ? json.getPath().get(0).getFieldName() + " has the wrong type or is out of range."
            : "The body must be one JSON object, with each field once.");
  }

  private static ResponseEntity<Object> badRequest(String detail) {
    return ResponseEntity.of(ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, detail))
        .build();
  }
}
