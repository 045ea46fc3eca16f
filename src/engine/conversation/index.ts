export { awaitsInput, lastMessageOf, type Message, Messages, replyRefusal, takesMessages } from './messages.js';
export { placeText, type Remark, remarkSchema, remarksText } from './remarks.js';
