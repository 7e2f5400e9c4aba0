/** The ink views: a bundle of their own, in ESM. They get operations as arguments, and import none. */
export { showReview } from './review.tsx';
export { showTail } from './tail.tsx';
