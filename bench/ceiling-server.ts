// The ceiling: Fastify reads the same request and gives an answer of the same size.
import Fastify from "fastify";

const receipt = {
  messageId: "msg_00000000000000000000000000",
  type: "SMS",
  status: "QUEUED",
  to: "+15557654321",
  from: "+14155550100",
};

const app = Fastify();
app.post("/messaging/send", (_, reply) => void reply.code(202).send(receipt));
console.log(await app.listen({ host: "127.0.0.1", port: 0 }));
