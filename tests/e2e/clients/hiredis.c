// usage: hiredis HOST PORT
// Sends a pipeline and prints the replies, one a line.
#include <hiredis/hiredis.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const redisReply* reply) {
  if (reply->type == REDIS_REPLY_INTEGER) printf("%lld\n", reply->integer);
  if (reply->type == REDIS_REPLY_NIL) puts("nil");
  if (reply->str != NULL) puts(reply->str);
  for (size_t i = 0; i < reply->elements; ++i) print(reply->element[i]);
}

int main(int argc, char** argv) {
  redisContext* context = argc == 3 ? redisConnect(argv[1], atoi(argv[2])) : NULL;
  if (context == NULL || context->err != 0) return 1;
  const char* commands[] = {"STRLEN binary", "MULTI", "INCR views", "HSET user name alice", "EXEC", "GET absent", "QUIT"};
  const size_t count = sizeof commands / sizeof *commands;
  redisAppendCommand(context, "SET binary %b", "a\0\r\nb", (size_t)5);
  for (size_t i = 0; i < count; ++i) redisAppendCommand(context, commands[i]);
  for (size_t i = 0; i <= count; ++i) {
    void* reply = NULL;
    if (redisGetReply(context, &reply) != REDIS_OK) return 1;
    print(reply);
    freeReplyObject(reply);
  }
  redisFree(context);
  return 0;
}
