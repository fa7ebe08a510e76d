package io.github.mybatisidempotent.example.http;

import com.fasterxml.jackson.databind.JsonMappingException;
import io.github.mybatisidempotent.StaleVersionException;
import java.util.stream.Collectors;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.transaction.TransactionException;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;

/**
 * Problem details (RFC 9457) for bad JSON and database failures. The starter answers its own
 * exceptions, which a catch-all handler here would take from it.
 */
@RestControllerAdvice
class Problems extends ResponseEntityExceptionHandler {
  /** A row that was deleted after it was read is not found. Throwing passes the rest on. */
  @ExceptionHandler
  ProblemDetail gone(StaleVersionException e) {
    if (e.reason() != StaleVersionException.Reason.GONE) {
      throw e;
    }
    return ProblemDetail.forStatusAndDetail(HttpStatus.NOT_FOUND, "It has been deleted.");
  }

  @ExceptionHandler({DataAccessException.class, TransactionException.class})
  ProblemDetail database(Exception e) {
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
